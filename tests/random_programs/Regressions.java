/* Subjects that the optimiser once got wrong. HotSpot supplies the right values. */

/** A second test on one path made the join forget the null test, and the load left the loop. */
class NullTestBeforeJoin extends Subject {
    long run(int a, int b, long c, float f, double d, int[] xs, int[] ys, byte[] bs, double[] ds,
            Node n, Object o, Shape s, int trips) {
        Node sometimes = a > 2 ? n : null;
        for (int i = 0; i < 9; i++) {
            if (sometimes != null) {
                if (i % 2 == 0) c += sometimes.hashCode() & 0;
                c += sometimes.next.x;
            }
        }
        return c;
    }
}

/** Neither path's cast held the loads back, so a number was followed as a reference. */
class CastOnEachPath extends Subject {
    long run(int a, int b, long c, float f, double d, int[] xs, int[] ys, byte[] bs, double[] ds,
            Node n, Object o, Shape s, int trips) {
        Object either = a > 2 ? o : new Box(1000, 1000);
        if (either == null) return 0;
        for (int i = 0; i < 9; i++) {
            Ring ring;
            if (i % 2 == 0) {
                if (!(either instanceof Ring)) continue;
                ring = (Ring) either;
            } else {
                if (!(either instanceof Ring)) continue;
                ring = (Ring) either;
            }
            if (ring.hole.next == null) c++;
        }
        return c;
    }
}

/** The second back edge fed the field's first value as if that were its phi. */
class TwoBackEdges extends Subject {
    long run(int a, int b, long c, float f, double d, int[] xs, int[] ys, byte[] bs, double[] ds,
            Node n, Object o, Shape s, int trips) {
        Node p = new Node(a * b, null);
        int i = 0;
        while (i++ < 9) {
            if (i % 3 == 0) {
                p.x += i;
                continue;
            }
            p.x ^= 5;
        }
        return p.x;
    }
}

/** A loop's phi took over an object that still referred to itself by its old name. */
class SelfReferenceInLoop extends Subject {
    long run(int a, int b, long c, float f, double d, int[] xs, int[] ys, byte[] bs, double[] ds,
            Node n, Object o, Shape s, int trips) {
        Node p = new Node(a, null);
        p.next = p;
        for (int i = 0; i < 9; i++) {
            c = c * 3 + (p.next == p ? 1 : 2);
            p = new Node(i, p.next);
        }
        return c;
    }
}

/** A store behind a test that can never pass overwrote another class's field. */
class StoreToAnotherClass extends Subject {
    static Disc disc;

    static void reset(Object[] shapes, int top) {
        if (shapes[0] instanceof Ratio ratio) ratio.top = top;
    }

    long run(int a, int b, long c, float f, double d, int[] xs, int[] ys, byte[] bs, double[] ds,
            Node n, Object o, Shape s, int trips) {
        Disc made = new Disc(f);
        Object[] first = {made}, second = {new Ratio(b)};
        for (int i = 0; i < 9; i++) c += xs.length * i;
        n.shared = a; // after this the parser no longer knows what the arrays hold
        reset(first, a);
        reset(second, a);
        disc = made;
        n.shared = b;
        return bits(disc.radius);
    }
}

/** LLVM took a store at an offset from null, which is how native memory is written, for dead. */
class StoreToNativeMemory extends Subject {
    static final java.nio.LongBuffer BUFFER = java.nio.ByteBuffer.allocateDirect(8)
        .order(java.nio.ByteOrder.nativeOrder()).asLongBuffer();

    long run(int a, int b, long c, float f, double d, int[] xs, int[] ys, byte[] bs, double[] ds,
            Node n, Object o, Shape s, int trips) {
        for (int i = 0; i < 9; i++) BUFFER.put(0, c + i);
        return BUFFER.get(0);
    }
}

/** The first value of a float field was the integer 0, which has no negative. */
class NegatedDefaultValue extends Subject {
    long run(int a, int b, long c, float f, double d, int[] xs, int[] ys, byte[] bs, double[] ds,
            Node n, Object o, Shape s, int trips) {
        for (int i = 0; i < 9; i++) c += xs.length * i;
        return c + bits(-(double) new Node(a, null).z);
    }
}

/** A store's type check left the loop without the test for an array, and read a class at 0. */
class StoreCheckOfNoArray extends Subject {
    long run(int a, int b, long c, float f, double d, int[] xs, int[] ys, byte[] bs, double[] ds,
            Node n, Object o, Shape s, int trips) {
        Object either = a > 2 ? new Object[1] : o;
        if (either == null || either.getClass() == Box.class) return 0;
        for (int i = 0; i < 9; i++) {
            if (either instanceof Object[] array) array[0] = n;
            c += i;
        }
        return c;
    }
}

/** A second join forgot that the first had to stay after two casts to different classes. */
class CastsBeforeTwoJoins extends Subject {
    static class Tip extends Node {
        Tip(Node next) {
            super(0, next);
        }
    }

    long run(int a, int b, long c, float f, double d, int[] xs, int[] ys, byte[] bs, double[] ds,
            Node n, Object o, Shape s, int trips) {
        int[] numbers = new int[20];
        java.util.Arrays.fill(numbers, 1000);
        Object either = a > 2 ? new Tip(n) : numbers;
        for (int i = 0; i < 9; i++) {
            Node node;
            if (i % 2 == 0) {
                if (i % 4 == 0) {
                    if (!(either instanceof Tip)) continue;
                    node = (Tip) either;
                } else {
                    if (!(either instanceof Node)) continue;
                    node = (Node) either;
                }
                c += i;
            } else {
                if (!(either instanceof Node)) continue;
                node = (Node) either;
            }
            if (node.next.next == null) c++;
        }
        return c;
    }
}
