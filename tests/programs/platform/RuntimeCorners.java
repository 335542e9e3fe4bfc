import java.io.*;
import java.lang.invoke.*;
import java.lang.ref.*;
import java.lang.reflect.*;
import java.nio.file.*;
import java.util.concurrent.*;

/** Duties of the VM that few programs reach. */
public class RuntimeCorners {
    static final ScopedValue<Integer> LEVEL = ScopedValue.newInstance();
    static final BlockingQueue<Object> revived = new LinkedBlockingQueue<>();
    static int field;

    static void show(String title, Callable<Object> action) {
        Object result;
        try {
            result = action.call();
        } catch (Throwable thrown) {
            result = thrown instanceof InvocationTargetException ? thrown.getCause() : thrown;
        }
        System.out.println(title + ": " + result.toString().replaceAll("@(0x)?\\p{XDigit}+", "@"));
    }

    static class Phoenix implements Cloneable {
        @Override @SuppressWarnings("removal") protected void finalize() {
            revived.add(this);
            throw new IllegalStateException("ignored");
        }
    }

    static Reference<?>[] abandon() {
        Phoenix phoenix = new Phoenix();
        return new Reference<?>[] {new WeakReference<>(phoenix), new PhantomReference<>(phoenix, null)};
    }

    @SuppressWarnings("removal")
    static String finalizers() throws InterruptedException {
        Reference<?>[] references = abandon();
        for (int i = 0; i < 20 && revived.isEmpty(); i++) {
            System.gc();
            System.runFinalization();
        }
        String first = revived.size() + " " + references[0].refersTo(null) + " " + references[1].refersTo(null);
        revived.clear();
        for (int i = 0; i < 50 && !references[1].refersTo(null); i++) {
            System.gc();
            Thread.sleep(20);
        }
        return first + ", then " + revived.size() + " " + references[1].refersTo(null);
    }

    /** A class without methods whose static field `text` has that constant. */
    static Class<?> define(int version, String parent, String implemented, int... text) throws IOException {
        var bytes = new ByteArrayOutputStream();
        var out = new DataOutputStream(bytes);
        out.writeInt(0xcafebabe);
        out.writeInt(version);
        out.writeShort(12);
        String[] texts = {"Made", parent, implemented, "text", "Ljava/lang/String;", "ConstantValue"};
        for (String each : texts) {
            out.write(1);
            out.writeUTF(each);
        }
        for (int each : new int[] {7, 0, 1, 7, 0, 2, 7, 0, 3, 8, 0, 11, 1, 0, text.length}) out.write(each);
        for (int each : text) out.write(each);
        for (int each : new int[] {0x21, 7, 8, 1, 9, 1, 0x19, 4, 5, 1, 6, 0, 2, 10, 0, 0}) out.writeShort(each);
        return new ClassLoader("maker", null) {
            Class<?> make() { return defineClass("Made", bytes.toByteArray(), 0, bytes.size()); }
        }.make();
    }

    static Object paddedText(int version) throws Exception {
        Class<?> type = define(version, "java/lang/Object", "java/io/Serializable", 0xc1, 0x81, 0xe0, 0x83, 0xa9);
        return ((String) type.getField("text").get(null)).chars().boxed().toList();
    }

    static int wrongBindings;

    static void bindUntilOverflow(int level) {
        try {
            ScopedValue.where(LEVEL, level + 1).run(() -> bindUntilOverflow(LEVEL.get()));
        } catch (StackOverflowError expected) {
            // The binding must be this level's again.
        }
        if (LEVEL.orElse(0) != level) wrongBindings++;
    }

    public static void main(String[] args) throws Exception {
        VarHandle handle = MethodHandles.lookup().findStaticVarHandle(RuntimeCorners.class, "field", int.class);
        for (String name : new String[] {"get", "compareAndSet"})
            show("reflective " + name, () -> VarHandle.class.getMethod(name, Object[].class).invoke(handle, (Object) null));
        show("reflective invoke", () -> MethodHandle.class.getMethod("invoke", Object[].class)
            .invoke(MethodHandles.zero(int.class), (Object) null));
        show("methods of a lambda", () -> ((Runnable) () -> {}).getClass().getDeclaredMethods().length);

        String object = "java/lang/Object", open = "java/io/Serializable";
        show("hidden superclass", () -> define(52, "java/util/TaskQueue", open));
        show("hidden abstract superclass", () -> define(52, "java/io/FileSystem", open));
        show("hidden interface", () -> define(52, object, "java/util/stream/Sink"));
        show("unexported superclass", () -> define(52, "jdk/internal/misc/VM", open));
        show("unexported interface", () -> define(52, object, "sun/nio/ch/Interruptible"));
        show("padded text in 47", () -> paddedText(47));
        show("padded text in 48", () -> paddedText(48));

        show("finalizers", RuntimeCorners::finalizers);
        show("scoped values after overflow", () -> {
            Thread thread = Thread.ofPlatform().stackSize(200_000).start(() -> bindUntilOverflow(0));
            thread.join();
            return wrongBindings;
        });
        show("huge array", () -> new long[Integer.MAX_VALUE]);
        show("mapped file", () -> {
            Path path = Files.createTempFile("mapped", null);
            try (var file = new RandomAccessFile(path.toFile(), "rw")) {
                var buffer = file.getChannel().map(java.nio.channels.FileChannel.MapMode.READ_WRITE, 0, 8192);
                buffer.putLong(4096, 7);
                buffer.force();
                return buffer.getLong(4096) + " " + file.length();
            } finally {
                Files.delete(path);
            }
        });
        show("shared arena", () -> {
            java.lang.foreign.MemorySegment segment;
            try (var arena = java.lang.foreign.Arena.ofShared()) {
                segment = arena.allocate(8).fill((byte) 1);
            }
            return segment.get(java.lang.foreign.ValueLayout.JAVA_INT, 0);
        });
    }
}
