import java.io.*;
import java.lang.reflect.*;
import java.nio.file.*;
import java.util.*;
import java.util.function.IntToLongFunction;

/**
 * Defines, links, reflects on and runs each class of a file of mutants, and prints a line for each.
 * Arguments: the folder of original classes, the file, the milliseconds after which a mutant is
 * taken to be endless, and how often to run each.
 */
public class Trial {
    static final int INPUTS = 8;
    static volatile int finished;

    /** Defines the other classes as well, so that they share the mutant's package. */
    static class Loader extends ClassLoader {
        static final Map<String, byte[]> originals = new HashMap<>();
        final String mutantName;
        final byte[] mutant;

        Loader(String mutantName, byte[] mutant) {
            super(null);
            this.mutantName = mutantName;
            this.mutant = mutant;
        }

        @Override
        protected Class<?> findClass(String name) throws ClassNotFoundException {
            byte[] bytes = name.equals(mutantName) ? mutant : originals.get(name);
            if (bytes == null) throw new ClassNotFoundException(name);
            return defineClass(name, bytes, 0, bytes.length);
        }
    }

    static String nameOf(Throwable thrown) {
        if (thrown instanceof InvocationTargetException) thrown = thrown.getCause();
        return thrown.getClass().getName();
    }

    static Object reflect(Class<?> type, int question) {
        return switch (question) {
            case 0 -> type.getModifiers();
            case 1 -> type.getDeclaredFields().length;
            case 2 -> type.getDeclaredClasses().length;
            case 3 -> type.getDeclaringClass();
            case 4 -> type.getEnclosingMethod() != null;
            case 5 -> type.getSimpleName().hashCode();
            case 6 -> type.getNestHost() == type;
            case 7 -> type.getNestMembers().length;
            case 8 -> type.isSealed();
            case 9 -> type.isRecord() ? type.getRecordComponents().length : -1;
            case 10 -> type.getDeclaredAnnotations().length;
            case 11 -> type.getTypeParameters().length;
            default -> {
                int sum = 0;
                for (Method method : type.getDeclaredMethods()) {
                    sum += method.getModifiers() + method.getExceptionTypes().length;
                    sum += method.getParameters().length + method.getDeclaredAnnotations().length;
                }
                yield sum;
            }
        };
    }

    static void run(Class<?> type, int rounds, StringBuilder line) throws Exception {
        Constructor<?> constructor = type.getDeclaredConstructor();
        constructor.setAccessible(true);
        IntToLongFunction function = (IntToLongFunction) constructor.newInstance();
        for (int input = 0; input < INPUTS; input++) {
            try {
                // The other inputs then meet code that was compiled for this one.
                for (int i = 1; input == 4 && i < rounds; i++) function.applyAsLong(input);
                line.append(' ').append(function.applyAsLong(input));
            } catch (Throwable thrown) {
                line.append(" !").append(nameOf(thrown));
            }
        }
    }

    static void examine(Loader loader, String entry, int rounds, StringBuilder line) {
        try {
            Class<?> type = loader.loadClass(loader.mutantName);
            line.append("defined");
            type.getDeclaredConstructors();
            line.append(" linked");
            for (int question = 0; question <= 12; question++) {
                try {
                    line.append(' ').append(reflect(type, question));
                } catch (Throwable thrown) {
                    line.append(" ?").append(nameOf(thrown));
                }
            }
            if (!entry.isEmpty()) run(loader.loadClass(entry), rounds, line.append(" ran"));
        } catch (Throwable thrown) {
            line.append(" !").append(nameOf(thrown));
        }
    }

    static class Watchdog extends Thread {
        final long patience;

        Watchdog(long patience) {
            this.patience = patience;
            setDaemon(true);
        }

        @Override
        public void run() {
            for (int seen = -1; seen != finished; ) {
                seen = finished;
                try {
                    sleep(patience);
                } catch (InterruptedException unexpected) {
                    return;
                }
            }
            Runtime.getRuntime().halt(3);
        }
    }

    public static void main(String[] arguments) throws Exception {
        for (File file : new File(arguments[0]).listFiles()) {
            try (InputStream original = new FileInputStream(file)) {
                Loader.originals.put(file.getName().replace(".class", ""), original.readAllBytes());
            }
        }
        var mutants = new DataInputStream(new BufferedInputStream(new FileInputStream(arguments[1])));
        int rounds = Integer.parseInt(arguments[3]);
        new Watchdog(Long.parseLong(arguments[2])).start();
        for (; mutants.available() > 0; finished++) {
            String entry = mutants.readUTF();
            Loader loader = new Loader(mutants.readUTF(), mutants.readNBytes(mutants.readInt()));
            StringBuilder line = new StringBuilder();
            examine(loader, entry, rounds, line);
            System.out.println(line.toString().replace('\n', ' ').replace('\r', ' '));
        }
    }
}
