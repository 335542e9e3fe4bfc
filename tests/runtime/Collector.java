import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.SynchronousQueue;

/** Meant for a heap of 16 MB. */
public class Collector {
    static class Node {
        final int number, hash = System.identityHashCode(this);
        final int[] payload;
        Node next;
        int nextNumber;

        Node(int number) {
            this.number = number;
            payload = new int[number % 499 == 0 ? 20_000 : 1 + number % 40];
            payload[payload.length - 1] = number;
        }

        void check() {
            Check.that(hash == System.identityHashCode(this), "the hash survives a move");
            Check.that(payload[payload.length - 1] == number, "the payload survives");
            Check.that(next == null || next.number == nextNumber, "the link survives");
        }
    }

    /** Old nodes come to point to young ones, which nothing else refers to. */
    static void rewire() {
        Random random = new Random(1);
        Node[] table = new Node[500];
        for (int i = 0; i < table.length; i++) table[i] = new Node(i);
        for (int i = 0; i < 4000; i++) {
            Node node = table[random.nextInt(table.length)];
            node.check();
            if (node.next != null) node.next.check();
            node.next = new Node(node.nextNumber = i);
            if (i % 3 == 0) table[random.nextInt(table.length)] = new Node(i);
            if (i % 200 == 0) Check.churn(3);
            if (i % 1500 == 0) System.gc();
        }
        System.out.println("the graph is whole");
    }

    static final SynchronousQueue<Reviving> revived = new SynchronousQueue<>();

    static class Reviving {
        final Node node = new Node(7);

        @Override
        @SuppressWarnings("removal")
        protected void finalize() throws InterruptedException {
            revived.put(this);
        }
    }

    static Reference<?>[] watch(Object object, ReferenceQueue<Object> queue) {
        return new Reference<?>[] {new WeakReference<>(object), new PhantomReference<>(object, queue)};
    }

    static void references() throws InterruptedException {
        var queue = new ReferenceQueue<Object>();
        Reference<?>[] ofPlain = watch(new Node(1), queue), ofReviving = watch(new Reviving(), null);
        Check.that(Check.dies(ofPlain[1]) && queue.remove() == ofPlain[1], "a phantom is enqueued");
        Check.that(Check.dies(ofReviving[0]), "a weak reference is cleared before finalisation");
        Check.that(!ofReviving[1].refersTo(null), "a phantom reference is not");
        revived.take().node.check();

        List<SoftReference<byte[]>> cache = new ArrayList<>();
        for (int i = 0; i < 200; i++) cache.add(new SoftReference<>(new byte[200_000]));
        Check.that(cache.get(0).refersTo(null), "soft references give way");
        System.out.println("references are cleared in order");
    }

    public static void main(String[] arguments) throws InterruptedException {
        rewire();
        references();
    }
}
