// Starts and joins threads that do next to nothing, four at a time.
public class ThreadStart {
    static long run(int scale) throws InterruptedException {
        Thread[] threads = new Thread[4];
        long[] results = new long[threads.length];
        long checksum = 0;
        for (int batch = 0; batch < 400 * scale; batch++) {
            for (int i = 0; i < threads.length; i++) {
                int slot = i, input = batch;
                threads[i] = new Thread(() -> results[slot] = (input + "/" + slot).hashCode());
                threads[i].start();
            }
            for (int i = 0; i < threads.length; i++) {
                threads[i].join();
                checksum = checksum * 31 + results[i];
            }
        }
        return checksum;
    }

    public static void main(String[] args) throws Exception {
        int rounds = args.length > 0 ? Integer.parseInt(args[0]) : 5;
        int scale = args.length > 1 ? Integer.parseInt(args[1]) : 1;
        long checksum = 0;
        for (int round = 0; round < rounds; round++) {
            long start = System.nanoTime();
            long result = run(scale);
            System.err.println("round " + (System.nanoTime() - start));
            if (round > 0 && result != checksum) {
                throw new IllegalStateException("checksum changed from " + checksum + " to " + result);
            }
            checksum = result;
        }
        System.out.println("checksum " + checksum);
    }
}
