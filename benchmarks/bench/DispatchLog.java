// A discrete-event simulation of couriers: priority queues, comparators, and a log built as text.
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.PriorityQueue;
import java.util.SplittableRandom;

public class DispatchLog {
    enum Kind { ORDERED, DELIVERED }

    record Order(int id, int urgency, String district) {}

    record Event(long time, Kind kind, Order order, String courier) implements Comparable<Event> {
        @Override
        public int compareTo(Event other) {
            int byTime = Long.compare(time, other.time);
            return byTime != 0 ? byTime : Integer.compare(order.id(), other.order.id());
        }
    }

    static final String[] DISTRICTS = {"Harbour", "Old Town", "Old Mill", "Airport", "University"};

    private final SplittableRandom random = new SplittableRandom(9);
    private final PriorityQueue<Event> events = new PriorityQueue<>();
    private final PriorityQueue<Order> waiting = new PriorityQueue<>(
            Comparator.comparingInt(Order::urgency).reversed()
                    .thenComparing(Order::district).thenComparingInt(Order::id));
    private final Deque<String> idle = new ArrayDeque<>();
    private final StringBuilder page = new StringBuilder();
    private long checksum;

    void log(Event event) {
        long minute = event.time() / 60 % 60;
        page.append(event.time() / 3600).append(minute < 10 ? ":0" : ":").append(minute)
                .append(' ').append(event.kind()).append(" #").append(event.order().id())
                .append(" in ").append(event.order().district());
        page.append(event.courier() == null ? "\n" : " by " + event.courier() + "\n");
        if (page.length() > 4000) {
            String text = page.toString();
            checksum = checksum * 31 + text.hashCode() + text.indexOf("Airport by courier-1");
            page.setLength(0);
        }
    }

    void simulateDay(int orders) {
        for (int id = 0; id < orders; id++) {
            Order order = new Order(id, random.nextInt(4), DISTRICTS[random.nextInt(5)]);
            events.add(new Event(random.nextInt(36_000), Kind.ORDERED, order, null));
        }
        for (Event event; (event = events.poll()) != null; ) {
            log(event);
            switch (event.kind()) {
                case ORDERED -> waiting.add(event.order());
                case DELIVERED -> idle.add(event.courier());
            }
            while (!idle.isEmpty() && !waiting.isEmpty()) {
                long arrival = event.time() + 300 + random.nextInt(1200);
                events.add(new Event(arrival, Kind.DELIVERED, waiting.poll(), idle.poll()));
            }
        }
    }

    static long run(int scale) {
        DispatchLog city = new DispatchLog();
        for (int i = 0; i < 200; i++) {
            city.idle.add("courier-" + i);
        }
        for (int day = 0; day < 15 * scale; day++) {
            city.simulateDay(10_000);
        }
        return city.checksum;
    }

    public static void main(String[] args) {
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
