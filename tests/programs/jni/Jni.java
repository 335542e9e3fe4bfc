import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.concurrent.Callable;

/** Uses each family of JNI functions through library.c, whose path is the argument. */
public class Jni {
    static class Base {
        String name() { return "base"; }
    }

    static class Sample extends Base {
        boolean z; byte b; char c; short s; int i; long j; float f; double d; Object l;
        static long total;
        static String label;

        Sample(int i, double d) { this.i = i; this.d = d; }
        @Override String name() { return "sample"; }
        @Override public String toString() {
            return z + " " + b + " " + (int) c + " " + s + " " + i + " " + j + " " + f + " " + d + " " + l;
        }
    }

    static class Defined {}

    static String mix(boolean z, byte b, char c, short s, int i, long j, float f, double d, Object l) {
        return "" + z + b + c + s + i + j + f + d + l;
    }
    static float half(float value) { return value / 2; }
    static void collect() { System.gc(); }
    static void fail() { throw new IllegalStateException("from Java"); }
    static int descend(int depth) { return depth == 0 ? 0 : 1 + recurse(depth - 1); }
    static void note(Object value) { System.out.println("  " + value); }
    static void onAttached() {
        Thread thread = Thread.currentThread();
        System.gc();
        note(thread.getName() + " daemon=" + thread.isDaemon() + " in " + thread.getThreadGroup().getName()
            + ", depth " + new Throwable().getStackTrace().length);
    }

    static native double spill(int a, double b, long c, float d, byte e, double f, short g, float h,
        char i, double j, boolean k, float l, int m, double n, long o, float p, int[] q, double r);
    static native byte narrow(int value);
    static native int overloaded(int value);
    static native int overloaded(String[] values);
    static native int registered_late(int value);
    static native void unregister();
    static native void missing();
    static native void calls(Base receiver);
    static native int recurse(int depth);
    static native void fields(Sample sample);
    static native void strings(String text);
    static native void arrays(int[] numbers);
    static native void critical(byte[] bytes);
    static native void references();
    static native void exceptions();
    static native void rethrow();
    static native void classes(Method method, Field field);
    static native Class<?> define(ClassLoader loader, byte[] bytes);
    static native ByteBuffer buffers(ByteBuffer direct, ByteBuffer heap);
    static native void threads();
    synchronized native void monitors(Object other);

    static void show(String title, Callable<Object> action) {
        System.out.println(title);
        try {
            note(action.call());
        } catch (Throwable thrown) {
            note("threw " + thrown);
        }
    }

    static void run(String title, Runnable action) {
        show(title, () -> { action.run(); return "done"; });
    }

    public static void main(String[] args) throws Exception {
        System.load(args[0]);
        show("arguments", () -> spill(1, 2, 3, 4, (byte) -5, 6, (short) -7, 8, '\uffff', 10, true, 12,
            13, 14, 1L << 40, 16, new int[17], 18));
        show("narrow result", () -> narrow(0x1ff));
        show("overloads", () -> overloaded(1) + " " + overloaded(new String[5]));
        show("registered", () -> registered_late(20));
        show("unregistered", () -> { unregister(); return registered_late(20); });
        run("missing", Jni::missing);
        run("calls", () -> calls(new Sample(0, 0)));
        show("recursion", () -> descend(100));
        show("fields", () -> {
            Sample sample = new Sample(41, 0.5);
            fields(sample);
            return sample + " " + Sample.total + " " + Sample.label;
        });
        run("strings", () -> strings("a\0\u00e9\u20ac\ud83d\ude00"));
        show("arrays", () -> { int[] numbers = {1, 2, 3}; arrays(numbers); return Arrays.toString(numbers); });
        show("critical", () -> { byte[] bytes = new byte[4]; critical(bytes); return Arrays.toString(bytes); });
        run("references", Jni::references);
        run("exceptions", Jni::exceptions);
        run("pending at return", Jni::rethrow);
        Method half = Jni.class.getDeclaredMethod("half", float.class);
        Field total = Sample.class.getDeclaredField("total");
        run("classes", () -> classes(half, total));
        show("define", () -> {
            ClassLoader loader = new ClassLoader(null) {};
            Class<?> type = define(loader, Jni.class.getResourceAsStream("Jni$Defined.class").readAllBytes());
            return type.getName() + " " + (type.getClassLoader() == loader);
        });
        show("buffers", () -> {
            ByteBuffer direct = ByteBuffer.allocateDirect(9), made = buffers(direct, ByteBuffer.allocate(1));
            return direct.get(8) + " " + made + " " + made.get(1);
        });
        run("threads", Jni::threads);
        run("monitors", () -> new Jni().monitors(new Object()));
    }
}
