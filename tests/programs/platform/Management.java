import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.*;
import java.util.*;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.ReentrantLock;
import javax.management.ObjectName;

/** Reads the platform beans as monitoring libraries do, and prints what holds on any JVM. */
public class Management {
    static Object kept;

    static void show(String title, Object... values) {
        System.out.println(title + ": " + Arrays.toString(values));
    }

    static Thread daemon(String name, Runnable body) {
        return Thread.ofPlatform().name(name).daemon().start(body);
    }

    static long collections() {
        long count = 0;
        for (var collector : ManagementFactory.getGarbageCollectorMXBeans()) count += collector.getCollectionCount();
        return count;
    }

    static void memory() {
        MemoryMXBean memory = ManagementFactory.getMemoryMXBean();
        long before = collections();
        kept = new byte[8 << 20];
        memory.gc();
        MemoryUsage heap = memory.getHeapMemoryUsage();
        show("heap", heap.getUsed() >= 8 << 20, heap.getMax() == Runtime.getRuntime().maxMemory(),
            memory.getNonHeapMemoryUsage().getUsed() > 0, collections() > before);
        Set<MemoryType> types = new TreeSet<>();
        boolean isSound = true;
        for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
            types.add(pool.getType());
            pool.getCollectionUsage();
            isSound &= pool.isValid() && pool.getPeakUsage().getUsed() >= 0 && pool.getMemoryManagerNames().length > 0;
        }
        show("pools", types.size(), isSound);
        show("buffers", ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).get(1).getName());
    }

    static void threads() throws InterruptedException {
        var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        long allocated = threads.getCurrentThreadAllocatedBytes();
        kept = new long[100_000];
        show("own thread", threads.getCurrentThreadAllocatedBytes() - allocated >= 800_000,
            threads.getCurrentThreadCpuTime() > 0, threads.getThreadCpuTime(1L << 40),
            threads.getThreadInfo(Thread.currentThread().threadId()).getThreadState());

        Object monitor = new Object();
        ReentrantLock lock = new ReentrantLock();
        CountDownLatch hasMonitor = new CountDownLatch(1);
        Thread first = daemon("first", () -> {
            synchronized (monitor) {
                hasMonitor.countDown();
                while (!lock.isLocked()) Thread.yield();
                lock.lock();
            }
        });
        hasMonitor.await();
        Thread second = daemon("second", () -> {
            lock.lock();
            synchronized (monitor) { lock.unlock(); }
        });
        while (!lock.hasQueuedThreads() || first.getState() != Thread.State.WAITING
            || second.getState() != Thread.State.BLOCKED || threads.findDeadlockedThreads() == null) Thread.sleep(10);
        show("deadlocked", threads.findDeadlockedThreads().length, threads.findMonitorDeadlockedThreads());
        for (ThreadInfo info : threads.getThreadInfo(new long[] {first.threadId(), second.threadId()}, true, true))
            show(info.getThreadName(), info.getThreadState(), info.getLockOwnerName(), info.getLockInfo().getClassName(),
                info.getLockedMonitors().length, info.getLockedSynchronizers().length, info.isDaemon(),
                info.toString().contains("Management.lambda"));
        show("counts", threads.getThreadCount() >= 3, threads.getPeakThreadCount() >= threads.getDaemonThreadCount(),
            threads.dumpAllThreads(true, true).length >= 3, Thread.getAllStackTraces().containsKey(first));
    }

    static void server() throws Exception {
        var server = ManagementFactory.getPlatformMBeanServer();
        for (ObjectName name : server.queryNames(new ObjectName("java.lang:*"), null))
            for (var attribute : server.getMBeanInfo(name).getAttributes())
                try {
                    server.getAttribute(name, attribute.getName());
                } catch (javax.management.RuntimeMBeanException failure) {
                    if (!(failure.getCause() instanceof UnsupportedOperationException)) show("unreadable", name, failure);
                }
        show("server", server.getAttribute(new ObjectName("java.lang:type=Runtime"), "SpecVersion"));
    }

    public static void main(String[] args) throws Exception {
        RuntimeMXBean runtime = ManagementFactory.getRuntimeMXBean();
        show("runtime", runtime.getPid() == ProcessHandle.current().pid(), runtime.getUptime() > 0,
            runtime.getStartTime() <= System.currentTimeMillis(), runtime.getInputArguments() != null);
        show("classes", ManagementFactory.getClassLoadingMXBean().getLoadedClassCount() > 300);
        var system = (com.sun.management.UnixOperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
        show("system", system.getName(), system.getAvailableProcessors() == Runtime.getRuntime().availableProcessors(),
            system.getTotalMemorySize() > 0, system.getProcessCpuTime() > 0, system.getOpenFileDescriptorCount() > 2);
        try {
            ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).getVMOption("NoSuchFlag");
        } catch (IllegalArgumentException expected) {
            show("flag", expected.getMessage());
        }
        memory();
        threads();
        server();
    }
}
