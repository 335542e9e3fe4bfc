// Calls of native methods: with numbers, with an array, and one that calls back. See JniCalls.c.
public class JniCalls {
    static {
        System.loadLibrary("JniCalls");
    }

    private int total;

    static native int mix(int a, int b);

    static native int sum(int[] values);

    native void report(int amount);

    void add(int amount) {
        total += amount;
    }

    static long run(int scale) {
        JniCalls target = new JniCalls();
        int[] values = new int[16];
        int mixed = 0;
        for (int i = 0; i < 4_000_000 * scale; i++) {
            mixed = mix(mixed, i);
            if (i % 8 == 0) {
                values[i / 8 % values.length] = mixed;
                mixed += sum(values);
            }
            if (i % 16 == 0) {
                target.report(mixed);
            }
        }
        return mixed * 31L + target.total;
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
