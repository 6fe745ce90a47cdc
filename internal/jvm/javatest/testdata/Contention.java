import java.lang.management.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.locks.*;

/** What the thread bean says of locks and of time. */
public class Contention extends Check {
    static com.sun.management.ThreadMXBean threads;
    static volatile boolean done;

    static Thread start(String name, Effect body) {
        var thread = new Thread(() -> { try { body.run(); } catch (Throwable e) { show(e); } }, name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static void describe(long id, int depth) {
        var info = threads.getThreadInfo(new long[] {id}, true, true, depth)[0];
        show(info.getThreadName(), info.getThreadState(), info.getLockOwnerName(), info.getLockInfo().getClassName());
        for (var m : info.getLockedMonitors()) show(m.getClassName(), m.getLockedStackDepth(), m.getLockedStackFrame());
        for (var s : info.getLockedSynchronizers()) show(s.getClassName());
    }

    static synchronized void nest(Object outer, Object inner) throws InterruptedException {
        synchronized (outer) { synchronized (inner) { synchronized (inner) { inner.wait(); } } }
    }

    static void locks() throws Exception {
        var waiter = start("waiter", () -> nest(new int[0], new StringBuilder()));
        while (waiter.getState() != Thread.State.WAITING) Thread.yield();
        churn();
        describe(waiter.getId(), 99);
        describe(waiter.getId(), 1);

        var lock = new ReentrantLock();
        var monitor = new long[0];
        var both = new Phaser(2);
        show(threads.findDeadlockedThreads());
        start("a", () -> { lock.lock(); both.arriveAndAwaitAdvance(); synchronized (monitor) { sink = null; } });
        start("b", () -> { synchronized (monitor) { both.arriveAndAwaitAdvance(); lock.lock(); } });
        while (threads.findDeadlockedThreads() == null) Thread.yield();
        show(threads.findMonitorDeadlockedThreads());
        for (long id : Arrays.stream(threads.findDeadlockedThreads()).sorted().toArray()) describe(id, 99);
    }

    static void delays() throws Exception {
        long self = Thread.currentThread().getId();
        show(threads.getThreadInfo(self).getWaitedTime());
        threads.setThreadContentionMonitoringEnabled(true);
        Thread.sleep(20);
        show(threads.getThreadInfo(self).getWaitedTime() >= 19);
        var gate = new Object();
        synchronized (gate) {
            var other = start("late", () -> { synchronized (gate) { sink = null; } });
            while (threads.getThreadInfo(other.getId()).getBlockedTime() < 5) Thread.yield();
        }
    }

    static void processorTime(Thread busy) throws Exception {
        var idle = start("idle", () -> new Semaphore(0).acquire());
        while (idle.getState() != Thread.State.WAITING) Thread.yield();
        long idleBefore = threads.getThreadCpuTime(idle.getId()), own = threads.getCurrentThreadCpuTime();
        while (threads.getThreadUserTime(busy.getId()) < 30_000_000) Thread.sleep(5);
        show(threads.getThreadCpuTime(new long[] {busy.getId()})[0] >= 20_000_000, threads.getThreadCpuTime(idle.getId()) - idleBefore < 5_000_000);
        show(threads.getCurrentThreadCpuTime() > own);
        done = true;
        busy.join();
        show(threads.getThreadCpuTime(99999));
        threads.setThreadCpuTimeEnabled(false);
        show(threads.getCurrentThreadCpuTime());
    }

    public static void main(String[] args) throws Exception {
        var busy = start("busy", () -> { while (!done) continue; }); // from before there is a bean
        threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        processorTime(busy);
        locks();
        delays();

        var system = (com.sun.management.OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
        while (!(system.getProcessCpuLoad() > 0)) for (long end = System.nanoTime() + 30_000_000; System.nanoTime() < end; ) continue;
        show(Math.abs(system.getCpuLoad()) <= 1, system.getCommittedVirtualMemorySize() > Runtime.getRuntime().maxMemory());

        var total = com.sun.management.ThreadMXBean.class.getMethod("getTotalThreadAllocatedBytes");
        long before = (long) total.invoke(threads);
        start("brief", Check::churn).join();
        while ((long) total.invoke(threads) - before < 3_000_000) Thread.yield(); // HotSpot adds it a little after the end
    }
}
