import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.function.IntSupplier;

/** Does one KIND of work at a SCALE, and prints a checksum, its CPU time and its peak memory. */
public class Scaling {
    record Entry(long key, byte[] payload) {}

    /** A table of about 40 MB per unit, whose entries are each replaced a few times. */
    static long heap(int scale) {
        Entry[] table = new Entry[400_000 * scale];
        long sum = 0, state = 1;
        for (int i = 0; i < 4 * table.length; i++) {
            state = state * 6364136223846793005L + 1442695040888963407L;
            int slot = i < table.length ? i : (int) ((state >>> 33) % table.length);
            if (table[slot] != null) sum += table[slot].key;
            table[slot] = new Entry(i, new byte[i % 20_000 == 0 ? 100_000 : 48]);
        }
        return sum;
    }

    /** Threads that all live through some collections, and end oldest first. */
    static long threads(int scale) throws InterruptedException {
        int count = 1000 * scale;
        var started = new CountDownLatch(count);
        Map<Thread, CountDownLatch> gates = new HashMap<>();
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            var gate = new CountDownLatch(1);
            threads.add(Thread.ofPlatform().start(() -> {
                started.countDown();
                try {
                    gate.await();
                } catch (InterruptedException e) {
                    throw new AssertionError(e);
                }
            }));
            gates.put(threads.getLast(), gate);
        }
        started.await();
        for (int i = 0; i < 3; i++) System.gc();
        for (Thread thread : threads) {
            gates.get(thread).countDown();
            thread.join();
        }
        return count;
    }

    public static class Plugin implements IntSupplier {
        public int getAsInt() {
            return 7;
        }
    }

    static class Loader extends ClassLoader {
        IntSupplier instantiate(byte[] bytes) throws ReflectiveOperationException {
            return (IntSupplier) defineClass(null, bytes, 0, bytes.length).getConstructor().newInstance();
        }
    }

    static volatile Object garbage;

    /** Classes with a loader each, among other garbage. They all stay, or are dropped at once. */
    static long classes(int scale, boolean keep) throws Exception {
        byte[] bytes;
        try (var file = Scaling.class.getResourceAsStream("Scaling$Plugin.class")) {
            bytes = file.readAllBytes();
        }
        List<IntSupplier> kept = new ArrayList<>();
        long sum = 0;
        for (int i = 0; i < 10_000 * scale; i++) {
            IntSupplier plugin = new Loader().instantiate(bytes);
            sum += plugin.getAsInt();
            if (keep) kept.add(plugin);
            for (int j = 0; j < 50; j++) garbage = new byte[1000];
            if (!keep && i % 500 == 0) System.gc();
        }
        return sum + kept.size();
    }

    /** A steady state: a bounded map, interned strings, exceptions and short-lived threads. */
    static long length(int scale) throws InterruptedException {
        Map<Integer, String> recent = new HashMap<>();
        long sum = 0;
        for (int i = 0; i < 2_000_000 * scale; i++) {
            String text = "item " + i;
            recent.put(i % 50_000, i % 16 == 0 ? text.intern() : text);
            if (i % 100 == 0) sum += new Exception(text).getMessage().length();
            if (i % 5000 == 0) Thread.ofPlatform().start(() -> garbage = text).join();
        }
        return sum + recent.size();
    }

    static String peakMemory() throws IOException {
        return Files.readAllLines(Path.of("/proc/self/status")).stream()
                .filter(line -> line.startsWith("VmHWM:")).findFirst().orElseThrow().substring(6).strip();
    }

    public static void main(String[] arguments) throws Exception {
        int scale = Integer.parseInt(arguments[1]);
        long checksum = switch (arguments[0]) {
            case "heap" -> heap(scale);
            case "threads" -> threads(scale);
            case "classes" -> classes(scale, true);
            case "unloading" -> classes(scale, false);
            case "length" -> length(scale);
            default -> throw new IllegalArgumentException(arguments[0]);
        };
        long millis = ProcessHandle.current().info().totalCpuDuration().orElseThrow().toMillis();
        System.out.println(checksum + ", " + millis + " ms of CPU, " + peakMemory());
    }
}
