import java.io.*;
import java.lang.reflect.*;
import java.nio.channels.FileChannel;
import java.util.*;

/** Does what its arguments name, for tests that limit the process. */
public class Hardship {
    static Object[] hoard;
    static Object kept;
    static int depth;

    static long work(int rounds) {
        long sum = 0;
        for (int i = 0; i < rounds; i++) sum = sum * 31 + new int[i & 7].length;
        return sum;
    }

    static void recurse() {
        depth++;
        recurse();
    }

    public static int reflect(Method self, int remaining) throws Exception {
        return remaining == 0 ? 0 : 1 + (Integer) self.invoke(null, self, remaining - 1);
    }

    static String startThreads() {
        try {
            for (int i = 0; i < 1000; i++) {
                Thread thread = new Thread(() -> {
                    while (true) java.util.concurrent.locks.LockSupport.park();
                });
                thread.setDaemon(true);
                thread.start();
            }
            return "all started";
        } catch (OutOfMemoryError refused) {
            return refused.getMessage().split(":")[0];
        }
    }

    /** The worker has then to be started without a file to spare. */
    static String openFiles() {
        List<InputStream> files = new ArrayList<>();
        Object nothing = kept;
        try {
            while (true) files.add(new FileInputStream("/dev/null"));
        } catch (IOException refused) {
            kept = files;
            try {
                return nothing.toString();
            } catch (NullPointerException explained) {
                return refused.getMessage() + " " + explained.getMessage().substring(0, 13);
            }
        }
    }

    /** Optimised code allocates `pair` only when a trap needs it. */
    static int fill(int count) {
        int[] pair = {count, 1};
        try {
            for (int i = 0; i < count; i++) hoard = new Object[] {hoard};
        } catch (OutOfMemoryError full) {
            hoard = null;
            return -pair[1];
        }
        return pair[0];
    }

    static int fillHeap() {
        for (int i = 0; i < 30_000; i++) {
            fill(3);
            hoard = null;
        }
        return fill(Integer.MAX_VALUE);
    }

    static long read(sun.misc.Unsafe unsafe, long address) {
        return unsafe.getLong(address) + 1;
    }

    static long crash(int rounds) throws Exception {
        Field field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        var unsafe = (sun.misc.Unsafe) field.get(null);
        long memory = unsafe.allocateMemory(8), sum = 0;
        for (int i = rounds; i >= 0; i--) sum += read(unsafe, memory * Integer.signum(i));
        return sum;
    }

    static String overflow() {
        try {
            recurse();
        } catch (StackOverflowError expected) {
            return depth > 500 ? "overflowed" : "only " + depth;
        }
        return "returned";
    }

    static String largestArray() {
        byte[] bytes = new byte[Integer.MAX_VALUE - 2];
        int last = bytes.length - 1, sum = 0;
        for (int i = last - 2_000_000; i < bytes.length; i++) bytes[i] = (byte) i;
        System.arraycopy(bytes, last - 9, bytes, 0, 10);
        System.gc();
        for (int i = last - 2_000_000; i <= last; i += 3) sum += bytes[i];
        try {
            kept = new byte[Integer.MAX_VALUE];
            return "allocated";
        } catch (OutOfMemoryError refused) {
            return sum + " " + bytes[9] + " " + refused.getMessage();
        }
    }

    /** An empty class with a large constant. */
    static byte[] plugin(int version) throws IOException {
        var bytes = new ByteArrayOutputStream();
        var file = new DataOutputStream(bytes);
        file.writeLong(0xCAFEBABE_00000045L);
        file.writeShort(6);
        for (String text : List.of("Plugin", "java/lang/Object", "x".repeat(65_000) + version)) {
            file.write(1);
            file.writeUTF(text);
        }
        file.write(new byte[] {7, 0, 1, 7, 0, 2, 0, 0, 0, 4, 0, 5, 0, 0, 0, 0, 0, 0, 0, 0});
        return bytes.toByteArray();
    }

    /** In all, more bytes of class files than the VM has room for. */
    static String define(boolean isEachNew) throws IOException {
        byte[] first = plugin(0);
        try {
            for (int i = 0; i < 8000; i++) {
                byte[] file = isEachNew ? plugin(i) : first;
                kept = new ClassLoader() {
                    final Class<?> defined = defineClass(null, file, 0, file.length);
                };
                if (i % 1000 == 0) System.gc();
            }
            return "all defined";
        } catch (OutOfMemoryError refused) {
            return refused.getMessage();
        }
    }

    static int readTruncated() throws IOException {
        File path = File.createTempFile("mapped", null);
        try (var file = new RandomAccessFile(path, "rw")) {
            path.delete();
            var buffer = file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, 8192);
            file.setLength(0);
            return buffer.get(4096);
        }
    }

    static String machine() {
        Runtime runtime = Runtime.getRuntime();
        return runtime.availableProcessors() + " " + (runtime.maxMemory() >> 20);
    }

    public static void main(String[] actions) throws Exception {
        for (String action : actions) {
            System.out.println(switch (action) {
                case "work" -> work(300_000);
                case "wait" -> System.in.read();
                case "threads" -> startThreads();
                case "files" -> openFiles();
                case "fill" -> fillHeap();
                case "redefine" -> define(false);
                case "define" -> define(true);
                case "truncated" -> readTruncated();
                case "machine" -> machine();
                case "crash" -> crash(0);
                case "crash-hot" -> crash(200_000);
                case "overflow" -> overflow();
                case "array" -> largestArray();
                case "reflect" -> reflect(Hardship.class.getMethod(action, Method.class, int.class), 3000);
                default -> throw new IllegalArgumentException(action);
            });
        }
    }
}
