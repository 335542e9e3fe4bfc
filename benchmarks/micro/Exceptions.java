// Exceptions with a stack trace, without one, from the VM's own checks and from the library.
public class Exceptions {
    static final RuntimeException SIGNAL = new RuntimeException(null, null, false, false) {};
    static long unwound;

    static int descend(int depth, boolean hasTrace) {
        if (depth == 0) {
            throw hasTrace ? new IllegalStateException("bottom") : SIGNAL;
        }
        try {
            return descend(depth - 1, hasTrace) + 1;
        } finally {
            unwound++;
        }
    }

    static long run(int scale) {
        int[] table = {3, 1, 0, 2};
        long checksum = unwound = 0;
        for (int i = 0; i < 100_000 * scale; i++) {
            try {
                checksum += descend(i % 8, i % 4 == 0);
            } catch (IllegalStateException e) {
                checksum += i % 64 == 0 ? e.getStackTrace()[0].getMethodName().length() : 1;
            } catch (RuntimeException e) {
                checksum += 2;
            }
            try {
                checksum += 100 / table[i % 5] + Integer.parseInt(i % 10 == 0 ? "x" : "12");
            } catch (ArithmeticException | IndexOutOfBoundsException | NumberFormatException e) {
                checksum *= 31;
            }
        }
        return checksum + unwound;
    }

    public static void main(String[] args) {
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
