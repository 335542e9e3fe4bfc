import java.util.List;

record Top$Level(String text) {}

public class Records {
    record Empty() {}
    record Primitives(boolean z, byte b, char c, short s, int i, long j, float f, double d) {}
    record Triple(Loud first, Object second, Loud third) {}
    /** The JDK joins more than twenty words of components in several steps. */
    record Wide(Loud a, long b, long c, long d, long e, long f, Loud g, long h, long i, long j,
                long k, long l, Loud m, double n, Loud o) {}

    static class Loud {
        final String text;

        Loud(String text) { this.text = text; }

        @Override public String toString() { System.out.println("toString " + text); return text; }
        @Override public int hashCode() { System.out.println("hashCode " + text); return 1 << 30; }

        @Override public boolean equals(Object other) {
            System.out.println("equals " + text + " " + (other instanceof Loud loud ? loud.text : other));
            return other != null;
        }
    }

    static Wide wide(String tag) {
        return new Wide(new Loud(tag + 1), 1, 2, 3, 4, 5, new Loud(tag + 2), 6, 7, 8, 9, 10,
                new Loud(tag + 3), 0.5, new Loud(tag + 4));
    }

    public static void main(String[] arguments) {
        record Local(int only) {}
        Loud shared = new Loud("shared");
        List<Record> records = List.of(
                new Empty(), new Empty(), new Local(1), new Local(2),
                new Top$Level(null), new Top$Level("text"),
                new Primitives(true, (byte) -1, 'c', (short) -2, -3, -4L << 33, Float.NaN, 0.0),
                new Primitives(true, (byte) -1, 'c', (short) -2, -3, -4L << 33, Float.NaN, 0.0),
                new Primitives(true, (byte) -1, 'c', (short) -2, -3, -4L << 33, Float.NaN, -0.0),
                new Primitives(true, (byte) -1, 'c', (short) -2, -3, 0, Float.NaN, 0.0),
                new Primitives(false, (byte) -1, 'c', (short) -2, -3, -4L << 33, Float.NaN, 0.0),
                new Triple(new Loud("a"), shared, new Loud("b")),
                new Triple(new Loud("c"), shared, new Loud(null)),
                new Triple(null, null, new Loud("d")),
                wide("x"), wide("y"));
        for (Record record : records) {
            System.out.println(record.toString() + record.hashCode() + record.equals(null));
            for (Record other : records) System.out.print(record.equals(other) ? "=" : ".");
        }
    }
}
