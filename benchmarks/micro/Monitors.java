// Monitors that one thread enters, that two compete for, and that two take turns at by waiting.
public class Monitors {
    interface Work {
        void run(int side) throws InterruptedException;
    }

    private long total;
    private int turn;

    synchronized void add(int amount) {
        total += amount;
    }

    synchronized void addTwice(int amount) {
        add(amount);
        add(amount >> 1);
    }

    synchronized void takeTurn(int side) throws InterruptedException {
        while (turn != side) {
            wait();
        }
        total = total * 31 + side;
        turn = 1 - side;
        notifyAll();
    }

    static void onTwoThreads(Work work) throws InterruptedException {
        Thread other = new Thread(() -> {
            try {
                work.run(1);
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        });
        other.start();
        work.run(0);
        other.join();
    }

    static long run(int scale) throws InterruptedException {
        Monitors[] own = {new Monitors(), new Monitors(), new Monitors(), new Monitors()};
        for (int i = 0; i < 4_000_000 * scale; i++) {
            own[i & 3].addTwice(i);
        }
        Monitors shared = new Monitors();
        onTwoThreads(side -> {
            for (int i = 0; i < 500_000 * scale; i++) {
                shared.add(i + side);
            }
        });
        onTwoThreads(side -> {
            for (int i = 0; i < 1000 * scale; i++) {
                shared.takeTurn(side);
            }
        });
        return shared.total * 31 + own[1].total;
    }

    public static void main(String[] args) throws Exception {
        int rounds = args.length > 0 ? Integer.parseInt(args[0]) : 5;
        int scale = args.length > 1 ? Integer.parseInt(args[1]) : 1;
        long checksum = 0;
        for (int round = 0; round < rounds; round++) {
            long start = System.nanoTime();
            long result = run(scale);
            System.err.println("round " + (System.nanoTime() - start));
            if (round > 0 && result != checksum) {
                throw new IllegalStateException("checksum changed from " + checksum + " to " + result);
            }
            checksum = result;
        }
        System.out.println("checksum " + checksum);
    }
}
