import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;

public class Monitors {
    static class Baton {
        int turn;

        synchronized void pass(int runner, int runners) throws InterruptedException {
            synchronized (this) { // waiting must release both entries, and take both again
                while (turn % runners != runner) wait();
            }
            turn++;
            if (turn % 50 == 0) System.gc();
            notifyAll();
        }
    }

    static void relay() throws InterruptedException {
        Baton baton = new Baton();
        Thread[] runners = new Thread[5];
        for (int i = 0; i < runners.length; i++) {
            int runner = i;
            runners[i] = new Thread(() -> {
                try {
                    for (int lap = 0; lap < 100; lap++) baton.pass(runner, runners.length);
                } catch (InterruptedException e) {
                    throw new AssertionError(e);
                }
            });
            runners[i].start();
        }
        for (Thread runner : runners) runner.join();
        System.out.println(baton.turn + " turns");
    }

    static class Waiter extends Thread {
        boolean heldItsLock;

        @Override
        public void run() {
            Object lock = new Object();
            synchronized (lock) {
                try {
                    while (true) lock.wait();
                } catch (InterruptedException e) {
                    heldItsLock = holdsLock(lock) && !isInterrupted();
                }
            }
        }
    }

    /** With a collection after each start, no two threads' objects lie near each other. */
    static void crowd() throws InterruptedException {
        List<Waiter> waiters = new ArrayList<>();
        for (int i = 0; i < 600; i++) {
            Waiter waiter = new Waiter();
            waiters.add(waiter);
            waiter.start();
            while (waiter.getState() != Thread.State.WAITING) Thread.sleep(0, 100_000);
            System.gc();
        }
        Collections.shuffle(waiters, new Random(1));
        while (!waiters.isEmpty()) {
            Waiter waiter = waiters.removeLast();
            waiter.interrupt();
            waiter.join();
            Check.that(waiter.heldItsLock, "an interrupted wait takes the monitor again");
            if (waiters.size() % 200 != 0) continue;
            Check.that(Thread.getAllStackTraces().keySet().containsAll(waiters), "the rest are listed");
            System.out.println(waiters.size() + " still wait");
        }
    }

    public static void main(String[] arguments) throws InterruptedException {
        relay();
        crowd();
    }
}
