import java.lang.invoke.*;
import java.lang.management.ManagementFactory;
import java.lang.ref.*;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.*;

/** Threads do everything for the first time together, while collections move what they use. */
public class Races extends Check {
    static final int THREADS = 6;
    public static final AtomicInteger initialized = new AtomicInteger();

    public static class Guest implements IntUnaryOperator {
        static final int[] table = {initialized.incrementAndGet() * 0 + 1};
        static long calls;
        volatile Object last;

        static synchronized void count() { calls++; }

        public int applyAsInt(int n) {
            count();
            Supplier<String> text = () -> "n" + n + table[0];
            last = new Guest[][] {{this}};
            try {
                return table[n % 2] + text.get().intern().length();
            } catch (ArrayIndexOutOfBoundsException e) {
                return e.getStackTrace().length > 0 ? 1 : 0;
            }
        }
    }

    static class Loader extends ClassLoader {
        static { registerAsParallelCapable(); }

        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!name.endsWith("Guest")) return super.loadClass(name, resolve);
            synchronized (getClassLoadingLock(name)) {
                Class<?> known = findLoadedClass(name);
                try (var in = Races.class.getResourceAsStream("Races$Guest.class")) {
                    byte[] bytes = in.readAllBytes();
                    return known != null ? known : defineClass(name, bytes, 0, bytes.length);
                } catch (java.io.IOException e) {
                    throw new ClassNotFoundException(name, e);
                }
            }
        }
    }

    static final int[] turn = {0};
    static volatile Loader loader;

    static int round(int self) throws Throwable {
        var guest = (IntUnaryOperator) Class.forName("Races$Guest", true, loader).getConstructor().newInstance();
        var handle = MethodHandles.publicLookup().findVirtual(IntUnaryOperator.class, "applyAsInt", MethodType.methodType(int.class, int.class));
        var proxy = (IntUnaryOperator) Proxy.newProxyInstance(loader, new Class<?>[] {IntUnaryOperator.class}, (p, m, a) -> m.invoke(guest, a));
        int sum = (int) handle.invokeExact(guest, self) + proxy.applyAsInt(self + 1);
        synchronized (turn) {
            while (turn[0] % THREADS != self) turn.wait(self % 2);
            turn[0]++;
            turn.notifyAll();
        }
        switch (self) {
            case 0 -> System.gc();
            case 1 -> sink = Thread.getAllStackTraces();
            case 2 -> sink = ManagementFactory.getThreadMXBean().dumpAllThreads(true, false);
            case 3 -> {
                var queue = new ReferenceQueue<>();
                var reference = new PhantomReference<>(ByteBuffer.allocateDirect(100), queue);
                while (queue.remove(1) != reference) System.gc();
            }
            case 4 -> CompletableFuture.runAsync(Check::churn, task -> new Thread(task).start()).join();
            default -> sink = ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount();
        }
        return sum;
    }

    public static void main(String[] args) throws Exception {
        int rounds = Integer.getInteger("rounds", 10);
        var together = new CyclicBarrier(THREADS, () -> loader = new Loader());
        var total = new AtomicInteger();
        var threads = new ArrayList<Thread>();
        for (int i = 0; i < THREADS; i++) {
            int self = i;
            threads.add(new Thread(() -> {
                try {
                    for (int k = 0; k < rounds; k++) {
                        together.await();
                        total.addAndGet(round(self));
                    }
                } catch (Throwable e) {
                    e.printStackTrace();
                    System.exit(1);
                }
            }));
        }
        threads.forEach(Thread::start);
        for (var thread : threads) thread.join();
        show(total, initialized, turn);
    }
}
