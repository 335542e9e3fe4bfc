/** The sum of ../Ring.java, as two plain ranges. */
public class Ring {
    static int sum(int[] ring, int start, int count) {
        int end = Math.min(start + count, ring.length), sum = 0;
        for (int i = start; i < end; i++) sum += ring[i];
        for (int i = 0; i < start + count - end; i++) sum += ring[i];
        return sum;
    }
}
