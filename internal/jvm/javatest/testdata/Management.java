import com.sun.management.GarbageCollectionNotificationInfo;
import java.lang.management.*;
import java.util.*;
import java.util.concurrent.*;
import javax.management.*;
import javax.management.openmbean.CompositeData;

/** Its argument says whether to print names, which JDK 17 cannot give for CMS. */
public class Management extends Check {
    static long collections() {
        return ManagementFactory.getGarbageCollectorMXBeans().stream().mapToLong(GarbageCollectorMXBean::getCollectionCount).sum();
    }

    static BlockingQueue<Notification> listen(List<?> beans) {
        var heard = new LinkedBlockingQueue<Notification>();
        for (Object bean : beans) ((NotificationEmitter) bean).addNotificationListener((n, unused) -> heard.add(n), null, null);
        return heard;
    }

    static void deadlock(ThreadMXBean threads) {
        Object[] locks = {new Object(), new int[0]};
        var both = new Phaser(2);
        long started = threads.getTotalStartedThreadCount();
        for (int i : new int[] {0, 1}) {
            var thread = new Thread(() -> { synchronized (locks[i]) { both.arriveAndAwaitAdvance(); synchronized (locks[1 - i]) { sink = null; } } }, "stuck" + i);
            thread.setDaemon(true);
            thread.start();
        }
        while (threads.findMonitorDeadlockedThreads() == null) Thread.yield();
        for (var info : threads.getThreadInfo(Arrays.stream(threads.findMonitorDeadlockedThreads()).sorted().toArray(), 1)) {
            show(info.getThreadName(), info.getThreadState(), info.getLockOwnerName(), info.getLockInfo().getClassName(), info.getBlockedCount() > 0, info.getStackTrace());
        }
        show(threads.getTotalStartedThreadCount() - started, threads.getPeakThreadCount() >= threads.dumpAllThreads(false, false).length, threads.getThreadInfo(99999));
    }

    static void allocationOfAnother(com.sun.management.ThreadMXBean threads) throws InterruptedException {
        var step = new Phaser(2);
        var other = new Thread(() -> { churn(); step.arriveAndAwaitAdvance(); step.arriveAndAwaitAdvance(); });
        other.start();
        step.arriveAndAwaitAdvance();
        show(threads.getThreadAllocatedBytes(other.getId()) / 500_000, threads.getThreadAllocatedBytes(new long[] {other.getId()})[0] / 500_000);
        threads.setThreadAllocatedMemoryEnabled(false);
        show(threads.getThreadAllocatedBytes(other.getId()));
        threads.setThreadAllocatedMemoryEnabled(true);
        step.arrive();
        other.join();
    }

    public static void main(String[] args) throws Exception {
        var pools = ManagementFactory.getMemoryPoolMXBeans().stream().filter(p -> p.getType() == MemoryType.HEAP)
            .sorted(Comparator.comparing(MemoryPoolMXBean::isUsageThresholdSupported).thenComparing(MemoryPoolMXBean::getName)).toList();
        for (var p : pools) {
            if (Boolean.parseBoolean(args[0])) show(p.getName(), new TreeSet<>(List.of(p.getMemoryManagerNames())));
            show(p.isUsageThresholdSupported(), p.isCollectionUsageThresholdSupported(), p.getUsage().getUsed() <= p.getPeakUsage().getUsed());
        }

        var collected = listen(ManagementFactory.getGarbageCollectorMXBeans());
        long before = collections();
        System.gc();
        show(collections() > before);
        GarbageCollectionNotificationInfo info;
        do info = GarbageCollectionNotificationInfo.from((CompositeData) collected.take().getUserData());
        while (!info.getGcCause().equals("System.gc()") || !info.getGcAction().contains("major"));
        show(info.getGcAction(), info.getGcInfo().getMemoryUsageAfterGc().get(pools.get(0).getName()).getUsed());

        var memory = ManagementFactory.getMemoryMXBean();
        var alarms = listen(List.of(memory));
        var old = pools.get(2);
        System.gc();
        old.setUsageThreshold(old.getUsage().getUsed() + (2 << 20));
        var ballast = new long[400][1000];
        System.gc();
        var alarm = alarms.take();
        var low = MemoryNotificationInfo.from((CompositeData) alarm.getUserData());
        show(alarm.getType(), old.isUsageThresholdExceeded(), old.getUsageThresholdCount());
        show(low.getPoolName().equals(old.getName()), low.getCount(), low.getUsage().getUsed() >= old.getUsageThreshold());
        old.setCollectionUsageThreshold(1);
        System.gc();
        while (!alarms.take().getType().equals(MemoryNotificationInfo.MEMORY_COLLECTION_THRESHOLD_EXCEEDED)) continue;
        show(old.getCollectionUsageThresholdCount() > 0, ballast.length, memory.getHeapMemoryUsage().getMax() == Runtime.getRuntime().maxMemory());

        var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        long allocated = threads.getCurrentThreadAllocatedBytes();
        churn();
        show((threads.getCurrentThreadAllocatedBytes() - allocated) / 100_000, threads.getThreadAllocatedBytes(99999), threads.getThreadCount() - threads.getDaemonThreadCount());
        show(Arrays.stream(threads.getThreadAllocatedBytes(threads.getAllThreadIds())).allMatch(n -> n >= 0));
        allocationOfAnother(threads);
        deadlock(threads);
        show(ManagementFactory.getRuntimeMXBean().getInputArguments().contains("-Xmx24m"), ManagementFactory.getOperatingSystemMXBean().getName());
    }
}
