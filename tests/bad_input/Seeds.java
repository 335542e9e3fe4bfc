import java.io.Serializable;
import java.util.function.IntBinaryOperator;
import java.util.function.IntToLongFunction;

// Classes whose mutants are run. They are small and use little of the JDK, so that most mutations
// hit code that runs. Those of the first group also verify as class files of version 45.

class Numbers implements IntToLongFunction {
    static final long BIG = 0x1234_5678_9abcL;
    static double scale = 1.5;

    public long applyAsLong(int n) {
        int a = n * 31 - 7, b = (byte) a >> 2;
        long c = BIG ^ (long) a << b;
        float f = a / 3f;
        double d = c * scale - f;
        for (int i = 0; i < 3; i++) {
            a += (short) (b % (i + 1)) | (char) n >>> i;
            c = c / (n - 3) + (d > f ? (long) d : (int) f);
            d = -d % 9.25;
        }
        return c < a ? c + a : mix(c, d, b, f);
    }

    private static long mix(long c, double d, int b, float f) {
        return (c & b) - (long) (f * (float) d) + (c >>> 7);
    }
}

class Branches implements IntToLongFunction {
    public long applyAsLong(int n) {
        int total = 0, other = 1;
        for (int i = 0; i < 5; i++) {
            switch (n + i) {
                case 0: total += 3;
                case 1: other ^= total; break;
                case 2: continue;
                case 3: total -= other; break;
                default: other++;
            }
            switch (other * 100) {
                case 100: total++; break;
                case 30000: return -1;
                default: total += i > n && other != 2 ? other : -i;
            }
        }
        return total * 1000L + other;
    }
}

class Elements implements IntToLongFunction {
    static int[] table = {3, 1, 4, 1, 5};

    public long applyAsLong(int n) {
        long[] longs = new long[n];
        byte[] bytes = {1, (byte) 200};
        boolean[] flags = new boolean[2];
        char[][] grid = new char[2][n + 1];
        Object[] things = n > 4 ? new String[2] : new Object[2];
        for (int i = 0; i < longs.length; i++) longs[i] += table[i % 5] * bytes[i & 1]++;
        flags[n & 1] = true;
        grid[1][n] = 'x';
        things[0] = n == 6 ? grid : null;
        long sum = flags[0] ? grid[1][0] : table.clone().length;
        for (long each : longs) sum = sum * 7 + each;
        return things instanceof String[] ? -sum : sum + longs[n - 1]--;
    }
}

class Handlers implements IntToLongFunction {
    private int steps;

    public long applyAsLong(int n) {
        long result = n;
        Object lock = n == 5 ? null : this;
        try {
            synchronized (lock) {
                result += risky(n);
            }
        } catch (ArithmeticException | ClassCastException expected) {
            result = -result;
        } catch (IllegalStateException thrown) {
            result *= 3;
            if (n > 6) throw thrown;
        } finally {
            result += steps++ & 1;
            steps = 0;
        }
        return result;
    }

    synchronized int risky(int n) {
        Object value = n == 2 ? new int[0] : (Object) "text";
        if (n % 4 == 3) throw new IllegalStateException();
        return ((String) value).length() / (n - 1);
    }
}

interface Sized {
    int UNIT = new int[2].length;

    int size();

    default int twice() { return half(size()) * 4; }

    static int half(int n) { return n / UNIT; }
}

abstract class Shape implements Sized, Cloneable {
    protected short width = 4;
    volatile long area;
    Shape next;

    Shape(int n) { area = n; }

    public int size() { return width + corners(); }

    abstract int corners();
}

class Members extends Shape implements IntToLongFunction, Serializable {
    static byte made;
    final boolean isOdd;
    char letter = 'q';

    Members() { this(3); }

    Members(int n) {
        super(n > 2 ? n : -n);
        isOdd = (n & 1) != 0;
    }

    int corners() { return isOdd ? 3 : letter; }

    public int size() { return super.size() + 1; }

    public long applyAsLong(int n) {
        Shape shape = new Members(n > 1 ? n : 9);
        Sized sized = n == 4 ? this : shape;
        shape.next = n == 7 ? null : this;
        made = (byte) (n * 50);
        return shape.area++ + sized.twice() + shape.next.size() + made + ((Members) sized).letter;
    }
}

// The second group needs invokedynamic and nestmates.

record Point(int x, String name) {}

class Dynamic implements IntToLongFunction {
    sealed interface Node permits Leaf, Pair {}

    @Deprecated(since = "1")
    record Leaf(int value, String name) implements Node {}

    record Pair<T extends Node>(T left, double weight) implements Node {}

    private int bias = 2;

    public long applyAsLong(int n) {
        long wide = n * 3L;
        IntBinaryOperator captured = (a, b) -> a * bias + (int) wide - b, named = Math::max;
        Node node = n > 3 ? new Leaf(n, "n" + n + 'c' + wide) : new Pair<>(new Leaf(1, null), 0.5);
        int kind = node instanceof Leaf(int value, String name) ? value + name.hashCode() : 0;
        return captured.applyAsInt(n, named.applyAsInt(kind, 2)) + node.hashCode()
            + new Point(n, "p").toString().length() + (node.equals(new Leaf(4, "n4c12")) ? 1 : 0);
    }
}
