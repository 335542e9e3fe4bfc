import java.io.*;
import java.nio.file.*;

/** Does what each argument names, for the tests of how the JVM behaves as a process. */
public class Host {
    static volatile long spins;

    static void hook() {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook ran")));
    }

    static void spin() {
        synchronized (Host.class) {
            System.out.println("ready");
            for (;;) spins++;
        }
    }

    static void flood() {
        for (int i = 0; i < 100_000 && !System.out.checkError(); i++) System.out.println("more");
        if (System.out.checkError()) System.err.println("stdout failed");
    }

    static void locale(String argument) {
        System.out.println(System.getProperty("native.encoding") + " " + System.getProperty("stdout.encoding"));
        System.out.println(System.getenv("LC_CTYPE") + " " + (int) argument.charAt(0) + " \u00e9");
    }

    static void libraries() throws IOException {
        for (String line : Files.readAllLines(Path.of("/proc/self/maps")))
            if (line.contains(".so")) System.out.println(line.substring(line.indexOf('/')));
    }

    static void exhaust() {
        for (Object[] chain = null;;) chain = new Object[] {chain, new byte[100_000]};
    }

    public static void main(String[] args) throws IOException {
        for (int i = 0; i < args.length; i++)
            switch (args[i]) {
                case "hook" -> hook();
                case "spin" -> spin();
                case "flood" -> flood();
                case "copy" -> System.in.transferTo(System.out);
                case "locale" -> locale(args[++i]);
                case "libraries" -> libraries();
                case "exhaust" -> exhaust();
                case "halt" -> Runtime.getRuntime().halt(7);
                default -> throw new IllegalArgumentException(args[i]);
            }
    }
}
