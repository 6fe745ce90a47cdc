import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.util.function.IntSupplier;

/** Depends on every group of roots while collections move everything, and prints "ok". */
public class Roots {
    static int[] kept = {7};

    public static class Plugin implements IntSupplier {
        static int[] state = {1};

        public int getAsInt() {
            churn();
            return "plugin".length() + state[0]++;
        }
    }

    static class Loader extends ClassLoader {
        Class<?> plugin() throws Exception {
            try (InputStream in = Roots.class.getResourceAsStream("Roots$Plugin.class")) {
                byte[] bytes = in.readAllBytes();
                return defineClass(null, bytes, 0, bytes.length);
            }
        }
    }

    static Object garbage;

    public static void churn() {
        for (int i = 0; i < 2; i++) {
            for (int k = 0; k < 4000; k++) garbage = new long[100];
            System.gc();
        }
    }

    static void check(boolean ok, String what) {
        if (!ok) throw new AssertionError(what);
    }

    static String literal() { return "literal"; }

    static WeakReference<Object> usePlugin() throws Exception {
        Loader loader = new Loader();
        IntSupplier plugin = (IntSupplier) loader.plugin().getConstructor().newInstance();
        check(plugin.getAsInt() == 7 && plugin.getAsInt() == 8, "a class that can be unloaded");
        return new WeakReference<>(loader);
    }

    public static void main(String[] args) throws Exception {
        Object lock = new Object();
        boolean[] notified = {false};
        Thread waiter = new Thread() {
            public void run() {
                synchronized (lock) {
                    try {
                        lock.wait();
                        notified[0] = true;
                    } catch (InterruptedException e) {
                        throw new AssertionError(e);
                    }
                }
            }
        };
        waiter.setDaemon(true);
        waiter.start();
        while (waiter.getState() != Thread.State.WAITING) Thread.yield();
        String interned = new StringBuilder("dynamic").append(args.length).toString().intern();
        WeakReference<String> dropped = new WeakReference<>(new StringBuilder("dropped").append(args.length).toString().intern());
        int hash = lock.hashCode(), literalHash = System.identityHashCode(literal());

        var pool = ManagementFactory.getMemoryPoolMXBeans().get(0);
        var manager = ManagementFactory.getMemoryManagerMXBeans().get(0);
        WeakReference<Object> loader = usePlugin();
        churn();

        check(loader.get() == null, "unloading");
        check(dropped.get() == null, "a weak string table");
        check(new String(interned).intern() == interned, "interning");
        check(System.identityHashCode(literal()) == literalHash, "a literal");
        check(kept[0] == 7, "a static");
        check(manager.getMemoryPoolNames().length > 0 && pool.getMemoryManagerNames().length > 0, "a bean");
        check(kept.getClass().getComponentType().getName().equals("int"), "a primitive mirror");
        check(lock.hashCode() == hash, "a hash");
        synchronized (lock) {
            lock.notify();
        }
        waiter.join();
        check(notified[0], "a monitor");
        System.out.println("ok");
    }
}
