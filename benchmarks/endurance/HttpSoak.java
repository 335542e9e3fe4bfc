import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;

/**
 * The JDK's HTTP server on loopback sorts numbers for a few clients, which check every answer.
 *
 * <p>Arguments: SECONDS, and optionally the most requests per second.
 */
public class HttpSoak {
    static final int CLIENTS = 4, REQUESTS_PER_CONNECTION = 100, PATIENCE_MILLIS = 60_000;
    static final long SECOND = 1_000_000_000, MINUTE = 60 * SECOND;

    static final AtomicLong served = new AtomicLong(), checked = new AtomicLong();
    static volatile boolean isOver;

    static void serve(HttpExchange exchange) throws IOException {
        try (exchange) {
            String numbers = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
            byte[] sorted = Arrays.stream(numbers.split(",")).map(Integer::valueOf).sorted()
                    .map(String::valueOf).collect(Collectors.joining(",")).getBytes(UTF_8);
            if (served.incrementAndGet() % REQUESTS_PER_CONNECTION == 0)
                exchange.getResponseHeaders().set("Connection", "close");
            exchange.sendResponseHeaders(200, sorted.length);
            exchange.getResponseBody().write(sorted);
        }
    }

    static String join(int[] numbers) {
        return Arrays.stream(numbers).mapToObj(String::valueOf).collect(Collectors.joining(","));
    }

    static void ask(URI server, int[] numbers) throws IOException {
        var connection = (HttpURLConnection) server.toURL().openConnection(Proxy.NO_PROXY);
        connection.setReadTimeout(PATIENCE_MILLIS);
        connection.setDoOutput(true);
        try (var body = connection.getOutputStream()) {
            body.write(join(numbers).getBytes(UTF_8));
        }
        Arrays.sort(numbers);
        try (var body = connection.getInputStream()) {
            String answer = new String(body.readAllBytes(), UTF_8);
            if (!answer.equals(join(numbers))) throw new IOException("wrong answer: " + answer);
        }
        checked.incrementAndGet();
    }

    static long runClient(URI server, int seed, long nanosPerRequest) throws IOException {
        var random = new SplittableRandom(seed);
        long count = 0;
        while (!isOver) {
            long next = System.nanoTime() + nanosPerRequest;
            ask(server, random.ints(1 + random.nextInt(100)).toArray());
            count++;
            LockSupport.parkNanos(next - System.nanoTime());
        }
        return count;
    }

    /** The beans give only totals, so the longest pause is the most added between two samples. */
    static class Pauses {
        final List<GarbageCollectorMXBean> beans = ManagementFactory.getGarbageCollectorMXBeans();
        long count, millis, longest;

        Pauses() {
            sample();
            longest = 0;
        }

        void sample() {
            long before = millis;
            count = millis = 0;
            for (var bean : beans) {
                count += bean.getCollectionCount();
                millis += bean.getCollectionTime();
            }
            longest = Math.max(longest, millis - before);
        }
    }

    static long residentMegabytes() throws IOException {
        String line = Files.readAllLines(Path.of("/proc/self/status")).stream()
                .filter(each -> each.startsWith("VmRSS:")).findFirst().orElseThrow();
        return Long.parseLong(line.replaceAll("\\D", "")) / 1024;
    }

    /** Returns early if a client fails. */
    static void report(long duration, List<Future<Long>> clients) throws Exception {
        var pauses = new Pauses();
        System.out.println("seconds  requests/s  resident MB  pauses  total ms  longest ms");
        long start = System.nanoTime(), last = start, requests = 0;
        for (long due = 0; due < duration; ) {
            due = Math.min(due + MINUTE, duration);
            do {
                if (clients.stream().anyMatch(Future::isDone)) return;
                Thread.sleep(5);
                pauses.sample();
            } while (System.nanoTime() - start < due);
            long now = System.nanoTime(), total = checked.get();
            System.out.printf("%7d %11d %12d %7d %9d %11d%n", due / SECOND,
                    (total - requests) * SECOND / (now - last), residentMegabytes(), pauses.count,
                    pauses.millis, pauses.longest);
            last = now;
            requests = total;
        }
    }

    public static void main(String[] arguments) throws Exception {
        long duration = Long.parseLong(arguments[0]) * SECOND;
        long gap = arguments.length > 1 ? CLIENTS * SECOND / Long.parseLong(arguments[1]) : 0;
        System.setProperty("sun.net.httpserver.nodelay", "true");
        System.setProperty("sun.net.http.retryPost", "false"); // which would hide a lost answer

        var loopback = InetAddress.getLoopbackAddress();
        var server = HttpServer.create(new InetSocketAddress(loopback, 0), 0, "/", HttpSoak::serve);
        int port = server.getAddress().getPort();
        var address = new URI("http", null, loopback.getHostAddress(), port, "/", null, null);
        try (ExecutorService threads = Executors.newFixedThreadPool(2 * CLIENTS)) {
            server.setExecutor(threads);
            server.start();
            List<Future<Long>> clients = new ArrayList<>();
            for (int i = 0; i < CLIENTS; i++) {
                int seed = i;
                clients.add(threads.submit(() -> runClient(address, seed, gap)));
            }
            long sent = 0;
            try {
                report(duration, clients);
                isOver = true;
                for (var client : clients) sent += client.get();
            } finally {
                isOver = true;
                server.stop(0);
            }
            if (sent != served.get()) throw new AssertionError(sent + " sent, " + served + " served");
            System.out.printf("%d requests, all answered correctly, %d per second%n", sent,
                    sent * SECOND / duration);
        }
    }
}
