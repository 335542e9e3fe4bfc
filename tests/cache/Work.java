import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.function.IntUnaryOperator;

/**
 * Prints a line for each thing that cached code could wrongly take for granted. Each has a hot
 * method of its own, so that one change does not hide another. It is compiled twice, with 1 and
 * then 2 for the word in capitals that ends in ION, and the second time with the `//2` lines.
 */
public class Work {
    record Box(int value) {}

    static final int NUMBER = Integer.getInteger("number", 1);
    static final Box BOX = new Box(NUMBER);
    static final IntUnaryOperator LAMBDA = NUMBER == 1 ? i -> i + 1 : i -> i + 2;
    static final MethodHandle HANDLE = handle();
    static final String PROPERTY = System.getProperty("text"), VARIABLE = System.getenv("TEXT");
    static final String INPUT = readInput(), FOLDER = Path.of("").toAbsolutePath().toString();
    static final Locale LOCALE = Locale.getDefault();
    static final boolean HAS_SMALL_HEAP = Runtime.getRuntime().maxMemory() < 100 << 20;
    static String argument;

    static class Late {
        static final String ARGUMENT = argument;
    }

    static String readInput() {
        try {
            return new String(System.in.readAllBytes());
        } catch (IOException e) {
            throw new AssertionError(e);
        }
    }

    static MethodHandle handle() {
        try {
            MethodType type = MethodType.methodType(int.class, int.class, int.class);
            MethodHandle sum = MethodHandles.lookup().findStatic(Integer.class, "sum", type);
            return MethodHandles.insertArguments(sum, 0, NUMBER);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static int throughHandle(int i) {
        try {
            return (int) HANDLE.invokeExact(i);
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
    }

    static int asserting(int i) {
        assert ++i > 0;
        return i;
    }

    static int letter(String text, int i) {
        return text.charAt(0) + text.length() * text.charAt(i % text.length());
    }

    static void hot(String name, IntUnaryOperator operation) {
        long sum = 0;
        for (int i = 0; i < 40_000; i++) sum = sum * 31 + operation.applyAsInt(i);
        System.out.println(name + ": " + sum);
    }

    static IntUnaryOperator twin(String folder) throws Exception {
        ClassLoader loader = new ClassLoader(null) {
            @Override
            protected Class<?> findClass(String name) throws ClassNotFoundException {
                try {
                    byte[] bytes = Files.readAllBytes(Path.of(folder, name + ".class"));
                    return defineClass(name, bytes, 0, bytes.length);
                } catch (IOException e) {
                    throw new ClassNotFoundException(name);
                }
            }
        };
        var constructor = loader.loadClass("Twin").getDeclaredConstructor();
        constructor.setAccessible(true);
        return (IntUnaryOperator) constructor.newInstance();
    }

    public static void main(String[] args) throws Exception {
        argument = args[0];
        hot("edited", i -> Edited.value(i));
        Derived derived = new Derived();
        hot("superclass", i -> derived.total(i) + new Derived().own);
        hot("library", i -> Library.value(i));
        hot("shadowed", i -> Shadowed.value(i));
        hot("left loader", twin("left"));
        hot("right loader", twin("right"));
        hot("number", i -> i * NUMBER);
        hot("record", i -> i * BOX.value());
        hot("lambda", i -> LAMBDA.applyAsInt(i));
        hot("handle", i -> throughHandle(i));
        hot("argument", i -> letter(Late.ARGUMENT, i));
        hot("property", i -> letter(PROPERTY, i));
        hot("variable", i -> letter(VARIABLE, i));
        hot("input", i -> letter(INPUT, i));
        hot("folder", i -> letter(FOLDER, i));
        hot("locale", i -> letter(LOCALE.getLanguage(), i));
        hot("assertions", i -> asserting(i));
        hot("heap", i -> HAS_SMALL_HEAP ? i : -i);
        Class<?>[] interfaces = {IntUnaryOperator.class};
        hot("proxy", (IntUnaryOperator) Proxy.newProxyInstance(
                Work.class.getClassLoader(), interfaces, (self, method, values) -> NUMBER));
    }
}

class Edited {
    static int value(int i) { return i * EDITION; }
}

class Library {
    static int value(int i) { return i * EDITION; }
}

class Shadowed {
    static int value(int i) { return i * EDITION; }
}

class Base {
    //2 long wide = -1; Object more = this; int earlier() { return -1; }
    int inherited = EDITION;

    int kind() { return 3; }
}

class Derived extends Base {
    int own = 5;

    int total(int i) { return i * own + inherited * kind(); }
}

/** Its bytes are the same in both loaders, but its state and its Helper are not. */
class Twin implements IntUnaryOperator {
    static int calls;

    public int applyAsInt(int i) { return Helper.value(i) + calls++; }
}

class Helper {
    static int value(int i) { return i * EDITION; }
}

/** Waits for its input to end. With an argument it then runs code that the cache has not seen. */
class Pause {
    static String unseen() { return "done"; }

    public static void main(String[] args) throws IOException {
        System.out.println("ready");
        System.in.read();
        System.out.println(args.length > 0 ? unseen() : new java.util.BitSet().isEmpty() ? "done" : "");
    }
}
