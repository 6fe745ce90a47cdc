import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.ReentrantLock;

/** Puts a thread in each kind of wait, and then echoes a null's message for each line of input. */
public class Stuck {
    static final Stuck[] kept = new Stuck[1234];
    static final Object first = new Object(), second = new Object(), idle = new Object();
    static final ReentrantLock lock = new ReentrantLock();
    static final CountDownLatch both = new CountDownLatch(2);

    interface Body { void run() throws Exception; }

    static Thread start(String name, Body body) {
        Thread thread = new Thread(name) {
            public void run() { try { body.run(); } catch (Exception e) { throw new Error(e); } }
        };
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static void cross(Object outer, Object inner) throws Exception {
        synchronized (outer) {
            both.countDown();
            both.await();
            synchronized (inner) { }
        }
    }

    static synchronized void nap() throws Exception { Thread.sleep(1_000_000); }

    static void await(Thread thread, Thread.State state) throws Exception {
        while (thread.getState() != state) Thread.sleep(1);
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < kept.length; i++) kept[i] = new Stuck();
        System.setProperty("set.later", "yes");
        lock.lock();
        Thread one = start("one", () -> cross(first, second));
        await(start("two", () -> cross(second, first)), Thread.State.BLOCKED);
        await(one, Thread.State.BLOCKED);
        await(start("waiter", () -> { synchronized (idle) { idle.wait(); } }), Thread.State.WAITING);
        await(start("parker", lock::lock), Thread.State.WAITING);
        await(start("sleeper", Stuck::nap), Thread.State.TIMED_WAITING);
        System.out.println("ready");
        while (System.in.read() == '\n') {
            try { Object none = null; none.hashCode(); } catch (NullPointerException e) { System.out.println("message: " + e.getMessage()); }
        }
    }
}
