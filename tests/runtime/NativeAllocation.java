/** Collections that start inside JNI functions, which then hold objects in C variables only. */
public class NativeAllocation {
    /** Stores each index as text. */
    static native void fill(String[] texts);

    static native int countWrong(String[] texts);

    static native void fail(int number);

    static void work() {
        String[] texts = new String[30_000];
        for (int round = 0; round < 20; round++) {
            fill(texts);
            Check.churn(4); // overwrites whatever has been freed
            Check.that(countWrong(texts) == 0, "the texts are kept");
        }
        for (int i = 0; i < 200; i++) {
            try {
                fail(i);
                Check.that(false, "it throws");
            } catch (IllegalStateException e) {
                Check.that(Integer.parseInt(e.getMessage()) == i, "the exception is kept");
            }
        }
    }

    public static void main(String[] arguments) throws InterruptedException {
        System.load(arguments[0]);
        Thread other = new Thread(NativeAllocation::work);
        other.start();
        work();
        other.join();
        System.out.println("all kept");
    }
}
