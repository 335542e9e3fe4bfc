import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Arrays;
import java.util.Random;

/** A method under test. It is warmed on tame inputs, and then meets wild ones that take traps. */
abstract class Subject {
    static Node sink;
    static int counter;
    static final String LATIN = "the quick brown fox, caf\u00e9", WIDE = "the quick \u03b2rown fox";
    static final VarHandle X;

    static {
        try {
            X = MethodHandles.lookup().findVarHandle(Node.class, "x", int.class);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    abstract long run(int a, int b, long c, float f, double d, int[] xs, int[] ys, byte[] bs,
            double[] ds, Node n, Object o, Shape s, int trips);

    static int[] spread(int[] values, int length) {
        int[] result = new int[length];
        for (int i = 0; i < length; i++) result[i] = i * i + values[i % values.length];
        return result;
    }

    /** Numbers that lead nowhere if they are taken for references. */
    static int[] filled() {
        int[] numbers = new int[9];
        Arrays.fill(numbers, 1000);
        return numbers;
    }

    static long bits(double value) {
        return Double.doubleToLongBits(value);
    }

    /** Being recursive, it is not wholly inlined, so what it is given escapes. */
    static int digest(Node node, int depth) {
        if (node == null || depth == 0) return 7;
        long own = node.x * 31L + node.y + node.narrow * 17 + node.shared * 5 + bits(node.z);
        return Long.hashCode(own) + (node.next == node ? 3 : 0) + 13 * digest(node.next, depth - 1);
    }
}

class Node {
    int x;
    long y;
    float z;
    byte narrow;
    volatile int shared;
    Node next;

    Node(int x, Node next) {
        this.x = x;
        this.next = next;
    }

    synchronized int add(int amount) {
        return x += 100 / amount;
    }
}

interface Shape {
    int area(int scale);

    default Shape grown(int by) {
        return new Box(area(by), by);
    }
}

record Box(int width, int height) implements Shape {
    public int area(int scale) {
        return width * height + scale;
    }
}

/** Its field lies where Ratio's does, with another type. */
class Disc implements Shape {
    float radius;

    Disc(float radius) {
        this.radius = radius;
    }

    public int area(int scale) {
        return (int) (radius++ * scale);
    }
}

final class Ring extends Disc {
    Node hole = new Node(3, null);

    Ring(float radius) {
        super(radius);
    }
}

class Ratio implements Shape {
    int top;

    Ratio(int top) {
        this.top = top;
    }

    public int area(int scale) {
        return top++ / scale;
    }
}

class Failure extends RuntimeException {
    final int code;

    Failure(int code) {
        super(null, null, false, false);
        this.code = code;
    }
}

/** What it prints does not depend on how long it warms, so slow modes can warm less. */
public class Harness {
    static final int TAME = 8, WILD = 20, LONG_LOOP = 52000;
    static final int[] INTS = {0, -1, -7, 11, 12, 13, 31, 32, 64, 255, 65536, Integer.MAX_VALUE,
        Integer.MAX_VALUE - 1, Integer.MAX_VALUE - 9, Integer.MIN_VALUE, Integer.MIN_VALUE + 5};
    static final long[] LONGS = {0, -1, 1L << 31, 1L << 32, Long.MAX_VALUE, Long.MIN_VALUE};
    static final double[] REALS = {0.0, -0.0, Double.NaN, Double.POSITIVE_INFINITY,
        Double.NEGATIVE_INFINITY, Double.MIN_VALUE, 1e-40, 3e9, -1e19, 3e38, -0.5};

    static class Input {
        int a, b, length = 12, trips = 2, nodes = 3, shape, object;
        long c;
        float f;
        double d;
        boolean isAliased, lacksArray;

        Input(Random random) {
            a = 1 + random.nextInt(5);
            b = 1 + random.nextInt(4);
            c = 1 + random.nextInt(1000);
            f = random.nextInt(40) / 4f;
            d = random.nextInt(90) / 7.0;
        }

        void distort(Random random) {
            switch (random.nextInt(13)) {
                case 0, 1 -> a = INTS[random.nextInt(INTS.length)];
                case 2, 3 -> b = INTS[random.nextInt(INTS.length)];
                case 4 -> c = LONGS[random.nextInt(LONGS.length)];
                case 5 -> f = (float) REALS[random.nextInt(REALS.length)];
                case 6 -> d = REALS[random.nextInt(REALS.length)];
                case 7 -> length = new int[] {0, 1, 5, 8, 70}[random.nextInt(5)];
                case 8 -> nodes = random.nextInt(3);
                case 9 -> shape = random.nextInt(5);
                case 10 -> object = random.nextInt(7);
                case 11 -> isAliased = true;
                default -> lacksArray = true;
            }
        }
    }

    static Shape shape(int kind) {
        return switch (kind) {
            case 0 -> new Disc(2);
            case 1 -> new Box(2, 3);
            case 2 -> new Ring(1.5f);
            case 3 -> new Ratio(50);
            default -> null;
        };
    }

    /** Covers the result or the exception, and everything that the call could have written. */
    static long call(Subject subject, Input in, boolean readsTraces) {
        int[] xs = new int[in.length], ys = in.isAliased ? xs : new int[12];
        byte[] bs = new byte[12];
        double[] ds = new double[in.length];
        for (int i = 0; i < xs.length; i++) ds[i] = xs[i] = i * 5 % 7 + 1;
        for (int i = 0; i < bs.length; i++) bs[i] = (byte) (i * 37);
        Node n = null;
        for (int i = 0; i < in.nodes; i++) n = new Node(i + 1, n);
        Object o = in.object < 5 ? shape((in.object + 2) % 5) : in.object == 5 ? n : xs;
        Subject.sink = null;
        Subject.counter = 1;
        long hash;
        try {
            hash = subject.run(in.a, in.b, in.c, in.f, in.d, xs, in.lacksArray ? null : ys, bs, ds,
                    n, o, shape(in.shape), in.trips);
        } catch (RuntimeException e) {
            hash = e.getClass().getName().hashCode();
            if (readsTraces) hash += lines(e);
        }
        for (int i = 0; i < xs.length; i++) hash = hash * 31 + xs[i] + Subject.bits(ds[i]);
        for (int i = 0; i < bs.length; i++) hash = hash * 31 + bs[i];
        hash = hash * 31 + Arrays.hashCode(ys);
        hash = hash * 31 + Subject.digest(n, 5) + Subject.counter;
        hash = hash * 31 + Subject.digest(Subject.sink, 5);
        return isLocked(n) || isLocked(Subject.sink) ? -1 : hash;
    }

    static boolean isLocked(Node node) {
        return node != null && Thread.holdsLock(node);
    }

    static int lines(Throwable e) {
        int hash = 0;
        for (StackTraceElement frame : e.getStackTrace()) {
            if (frame.getModuleName() == null) hash = hash * 31 + frame.getLineNumber();
        }
        return hash;
    }

    static void test(Subject subject, int warmingCalls) {
        String name = subject.getClass().getName();
        Random random = new Random(name.hashCode());
        Input[] tame = new Input[TAME];
        long[] first = new long[TAME];
        int shapes = 1 + random.nextInt(4);
        for (int i = 0; i < TAME; i++) {
            tame[i] = new Input(random);
            tame[i].shape = i % shapes;
            tame[i].trips = i == TAME - 1 ? LONG_LOOP : 2;
            first[i] = call(subject, tame[i], false);
            tame[i].trips = 2;
        }
        print(name, "tame", first);
        first[TAME - 1] = call(subject, tame[TAME - 1], false);
        repeat(subject, tame, first, warmingCalls);
        long[] wild = new long[WILD];
        for (int i = 0; i < WILD; i++) {
            Input input = new Input(random);
            input.trips = i == 0 ? LONG_LOOP / 3 : 2;
            for (int j = 0; j < (i + 5) / 6; j++) input.distort(random);
            wild[i] = call(subject, input, true);
        }
        print(name, "wild", wild);
        repeat(subject, tame, first, TAME);
    }

    static void repeat(Subject subject, Input[] inputs, long[] expected, int calls) {
        for (int i = 0; i < calls; i++) {
            if (call(subject, inputs[i % TAME], false) != expected[i % TAME]) {
                print(subject.getClass().getName(), "changed its mind at", new long[] {i});
                return;
            }
        }
    }

    static void print(String name, String phase, long[] hashes) {
        StringBuilder line = new StringBuilder(name).append(' ').append(phase);
        for (long hash : hashes) line.append(' ').append(Integer.toHexString(Long.hashCode(hash)));
        System.out.println(line);
    }

    /** Arguments: the number of warming calls, and the names of the subjects. */
    public static void main(String[] arguments) throws Exception {
        for (int i = 1; i < arguments.length; i++) {
            Object subject = Class.forName(arguments[i]).getDeclaredConstructor().newInstance();
            test((Subject) subject, Integer.parseInt(arguments[0]));
        }
    }
}
