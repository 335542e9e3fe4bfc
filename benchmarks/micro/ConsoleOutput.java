// Many short lines through System.out, by println, print and printf.
public class ConsoleOutput {
    static long run(int scale) {
        long checksum = 0;
        for (int i = 0; i < 20_000 * scale; i++) {
            checksum = checksum * 31 + i;
            System.out.println("line " + i);
            System.out.print(checksum);
            System.out.printf(" %5d %s%n", i % 1000, i % 2 == 0 ? "even" : "odd");
        }
        return checksum;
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
