/**
 * Draws the same picture again and again, and shows how the time for it falls as the JIT gets to
 * work. Rounds are bounded by time, so it ends within ten seconds at any speed.
 */
public class Demo {
    private static final int WIDTH = 78, HEIGHT = 25, MAX_STEPS = 400;
    private static final String SHADES = " .:-=+*#%";

    private static final int ROUNDS = 16;
    private static final long MILLISECOND = 1_000_000;
    private static final long LONGEST_ROUND = 500 * MILLISECOND;
    private static final long TIME_LIMIT = 8_000 * MILLISECOND;

    /** An object for each step is wasteful, unless the compiler sees that none is needed. */
    record Complex(double re, double im) {
        Complex squared() {
            return new Complex(re * re - im * im, 2 * re * im);
        }

        Complex plus(Complex other) {
            return new Complex(re + other.re, im + other.im);
        }

        boolean isFarOut() {
            return re * re + im * im > 4;
        }
    }

    /** The longer a point takes to leave the Mandelbrot set's neighbourhood, the darker it is. */
    static char shadeAt(Complex point) {
        double re = 0, im = 0;
        for (int step = 0; step < MAX_STEPS; step++) {
            Complex next = new Complex(re, im).squared().plus(point);
            if (next.isFarOut()) return SHADES.charAt(Math.min(step / 3, SHADES.length() - 1));
            re = next.re();
            im = next.im();
        }
        return '@';
    }

    static String draw() {
        StringBuilder picture = new StringBuilder();
        for (int row = 0; row < HEIGHT; row++) {
            for (int column = 0; column < WIDTH; column++) {
                double re = -2.2 + 3.0 * column / (WIDTH - 1), im = -1.15 + 2.3 * row / (HEIGHT - 1);
                picture.append(shadeAt(new Complex(re, im)));
            }
            picture.append('\n');
        }
        return picture.toString();
    }

    /** Draws for about `duration`, and at least once. Returns the nanoseconds a picture took. */
    static long timeRound(long duration, String expected) {
        long start = System.nanoTime(), elapsed;
        int pictures = 0;
        do {
            if (!draw().equals(expected)) throw new AssertionError("the picture changed");
            pictures++;
            elapsed = System.nanoTime() - start;
        } while (elapsed < duration);
        return elapsed / pictures;
    }

    static String padded(long number, int width) {
        String digits = Long.toString(number);
        return " ".repeat(Math.max(0, width - digits.length())) + digits;
    }

    static void report(int round, long nanoseconds, long first) {
        double speedUp = (double) first / nanoseconds;
        long tenths = Math.round(10 * speedUp);
        // Three marks for each doubling of the speed.
        int marks = 1 + (int) Math.max(0, 3 * Math.log(speedUp) / Math.log(2));
        System.out.println(padded(round, 5) + padded(nanoseconds / 1000, 14) + " us"
                + padded(tenths / 10, 8) + "." + tenths % 10 + "x  " + "#".repeat(marks));
    }

    public static void main(String[] arguments) {
        long start = System.nanoTime();
        String picture = draw();
        long first = System.nanoTime() - start;
        System.out.println(picture);
        System.out.println("round      per picture   speed-up");
        report(1, first, first);
        for (int round = 2; round <= ROUNDS && System.nanoTime() - start < TIME_LIMIT; round++) {
            // Early rounds are short, because that is when the speed changes most.
            report(round, timeRound(Math.min(MILLISECOND << round, LONGEST_ROUND), picture), first);
        }
    }
}
