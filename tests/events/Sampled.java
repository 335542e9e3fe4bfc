import java.util.concurrent.locks.LockSupport;
import java.util.zip.Deflater;

/** Spends its time in known places. */
public class Sampled {
    static volatile long sink;

    static long scramble(long x) {
        for (int i = 0; i < 8; i++) x = (x ^ x >>> 31) * 0x7fb5d329728ea185L + x / 7;
        return x;
    }

    static long rare(long x) { return Long.toString(x).length(); }

    static long spin(long x, int count) {
        for (int i = 0; i < count; i++) x = x == 42 ? rare(x) : scramble(x);
        return x;
    }

    static void spinFor(long millis, int step) {
        for (long end = System.nanoTime() + millis * 1_000_000; System.nanoTime() < end; )
            sink += spin(sink | 1, step);
    }

    static void compress() {
        byte[] input = new byte[1 << 21], output = new byte[1 << 22];
        for (int i = 0; i < input.length; i += 97) input[i] = (byte) (i * i >> 9);
        Deflater deflater = new Deflater(9);
        deflater.setInput(input);
        deflater.finish();
        sink += deflater.deflate(output);
    }

    static int descend(int depth) {
        if (depth > 0) return descend(depth - 1) + 1;
        spinFor(200, 10);
        return 0;
    }

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "spin" -> spinFor(300, 10);
            case "tiers" -> {
                Thread sleeper = new Thread("sleeper") {
                    public void run() { LockSupport.parkNanos(Long.MAX_VALUE); }
                };
                sleeper.setDaemon(true);
                sleeper.start();
                Thread worker = new Thread("wörker \"1\"\n") {
                    public void run() {
                        for (int i = 0; i < 2000; i++) sink += spin(sink | 1, 100);
                        spinFor(600, 10_000);
                    }
                };
                worker.start();
                worker.join();
                sink += spin(42, 1);
                compress();
                System.gc();
            }
            default -> descend(1500);
        }
        System.out.println("done");
        System.exit(7);
    }
}
