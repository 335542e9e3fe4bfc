import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.CountDownLatch;

public class Subject {
    static String which(int x) { return "int"; }
    static String which(long x) { return "long"; }
    static String which(double x) { return "double"; }
    static String which(boolean x) { return "boolean"; }
    static String which(String x) { return "String"; }
    static String which(byte[] x) { return "byte[]"; }
    static String which(int[] x) { return "int[]"; }
    static String which(double[] x) { return "double[]"; }
    static String which(double[][] x) { return "double[][]"; }
    static String which(Object x) { return "Object"; }
    static String which(int x, String... rest) { return "varargs " + rest.length; }

    static Object same(Object x) { return x; }
    static String narrow(byte b, short s, char c, float f) { return b + " " + s + " " + c + " " + f; }
    static byte lowByte(int x) { return (byte) x; }
    static void put(ByteBuffer buffer) { buffer.put((byte) 9); }
    static void number(int[][] rows) { for (int i = 0; i < rows.length; i++) rows[i][i] = i + 1; }
    static void mark(int[] a, int[] b) { a[0] = 1; b[1] = 2; }

    static Object[] cycle() {
        Object[] array = {"first", null};
        return (Object[]) (array[1] = array);
    }

    static void fail(int[] written) {
        written[0] = 1;
        throw new IllegalStateException("naïve", new IOException("the cause"));
    }

    static void failBadly() {
        throw new RuntimeException() {
            @Override public String getMessage() { throw this; }
        };
    }

    static int recurse(int depth) { return recurse(depth + 1) + 1; }
    static StringBuilder large() { return new StringBuilder(1 << 20); }

    static final CountDownLatch arrivals = new CountDownLatch(3), interrupted = new CountDownLatch(1);

    static long meet() throws InterruptedException {
        arrivals.countDown();
        arrivals.await();
        return Thread.currentThread().threadId();
    }

    static void spin() {
        System.out.println("spinning");
        while (!Thread.interrupted()) Thread.onSpinWait();
        interrupted.countDown();
    }

    static void awaitInterruption() throws InterruptedException { interrupted.await(); }

    static void startThreads() {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        for (boolean isDaemon : new boolean[] {true, false}) {
            Thread thread = new Thread(() -> { for (;;) Thread.yield(); });
            thread.setDaemon(isDaemon);
            thread.start();
        }
    }

    static void print(String text) { System.out.println(text); }
}
