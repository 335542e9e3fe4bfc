import java.lang.ref.Reference;

/** What the programs of this folder share. */
class Check {
    static volatile Object garbage;

    static void that(boolean holds, String what) {
        if (!holds) throw new AssertionError(what);
    }

    static void churn(int megabytes) {
        for (int i = 0; i < 256 * megabytes; i++) garbage = new byte[4096];
    }

    /** Collects a few times, since a stale word on a stack may keep an object for a while. */
    static boolean dies(Reference<?> reference) {
        for (int i = 0; i < 10 && !reference.refersTo(null); i++) System.gc();
        return reference.refersTo(null);
    }
}
