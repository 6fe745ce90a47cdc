import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.stream.*;

public class Threads extends Check {
    static int guarded;

    static void interrupt(Thread.State state, Effect waiting) throws Exception {
        var thread = new Thread(() -> fails(waiting));
        thread.start();
        while (thread.getState() != state) Thread.yield();
        churn();
        thread.interrupt();
        thread.join();
        show(thread.getState(), thread.isAlive());
    }

    public static void main(String[] args) throws Exception {
        show(Thread.activeCount());
        var lock = new Object();
        int hash = lock.hashCode();
        var map = new ConcurrentHashMap<Integer, List<Integer>>();
        var total = new AtomicLong();
        var queue = new ArrayBlockingQueue<int[]>(4);
        var pool = Executors.newFixedThreadPool(4);
        for (int t = 0; t < 4; t++) pool.submit(() -> {
            for (int i = 0; i < 2000; i++) {
                synchronized (lock) { guarded++; sink = new byte[1000]; }
                map.computeIfAbsent(i % 50, k -> new Vector<>()).add(i);
                total.addAndGet(i);
                if (i % 10 == 0) queue.put(new int[] {i});
            }
            return null;
        });
        long taken = 0;
        for (int i = 0; i < 800; i++) taken += queue.take()[0];
        pool.shutdown();
        show(pool.awaitTermination(1, TimeUnit.MINUTES), guarded, total, taken, map.values().stream().mapToInt(List::size).sum(), hash == lock.hashCode());

        interrupt(Thread.State.WAITING, () -> { synchronized (lock) { lock.wait(); } });
        interrupt(Thread.State.TIMED_WAITING, () -> Thread.sleep(1_000_000));
        interrupt(Thread.State.WAITING, () -> new CountDownLatch(1).await());
        show(LongStream.range(0, 20_000).parallel().mapToObj(Long::toString).mapToInt(String::length).sum());

        var dying = new Thread(() -> { synchronized (lock) { throw new Error("uncaught"); } }, "dying");
        dying.setUncaughtExceptionHandler((t, e) -> show(t.getName(), e, Thread.holdsLock(lock)));
        dying.start();
        dying.join();
        Thread main = Thread.currentThread();
        new Thread(() -> attempt(() -> { main.join(); return "outlived main"; })).start();
    }
}
