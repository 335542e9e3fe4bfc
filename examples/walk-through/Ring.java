/** Sums the newest samples in a ring buffer. docs/walk-through.md makes it faster. */
public class Ring {
    static int sum(int[] ring, int start, int count) {
        int sum = 0;
        for (int i = 0; i < count; i++) sum += ring[(start + i) % ring.length];
        return sum;
    }

    public static void main(String[] args) {
        int[] ring = new int[4000];
        for (int i = 0; i < ring.length; i++) ring[i] = i * 31 % 100;
        long total = 0;
        for (int start = 0; start < 50_000; start++) total += sum(ring, start % ring.length, 3000);
        System.out.println(total);
    }
}
