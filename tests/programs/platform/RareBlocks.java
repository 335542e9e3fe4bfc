/** The interpreter translates handlers and throwing blocks only when it reaches them. */
public class RareBlocks {
    static final Object LOCK = new Object();

    static synchronized void check(int value, String label) {
        if (value % 3 == 0) throw new IllegalStateException(label + value);
    }

    /** Variables of each kind, a held monitor and a loop all carry over into the handler. */
    static String sum(long total, double scale, float step) {
        StringBuilder log = new StringBuilder();
        for (int i = 1; i < 8; i++) {
            synchronized (LOCK) {
                try {
                    check(i, "at ");
                    total += i;
                } catch (IllegalStateException e) {
                    System.gc();
                    log.append(e.getMessage()).append(Thread.holdsLock(LOCK)).append(' ');
                    scale *= step;
                }
            }
        }
        return log.append(total).append(' ').append(scale).toString();
    }

    public static void main(String[] args) {
        System.out.println(sum(1L << 40, 1.5, 0.5f));
        try {
            check(0, "");
        } catch (IllegalStateException e) {
            for (int i = 0; i < 2; i++) System.out.println(e.getStackTrace()[i]);
        }
        System.out.println(Thread.holdsLock(LOCK) || Thread.holdsLock(RareBlocks.class));
    }
}
