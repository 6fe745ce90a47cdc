import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.concurrent.*;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;

/** Class loaders that die, and one that threads use at once. */
public class Loaders {
    public static class Shared {}

    public interface Api { Shared echo(Shared s); }

    public static class Plugin implements Api, Supplier<Object> {
        static Object[] ballast = {new long[8000], "constant", new Plugin[1]};

        public Shared echo(Shared s) { return s; }

        public Object get() { return ((Supplier<Object>) () -> ballast).get(); }
    }

    static byte[] plugin;

    static class Loader extends ClassLoader {
        Class<?> define() { return defineClass(null, plugin, 0, plugin.length); }

        @SuppressWarnings("unchecked")
        Supplier<Object> instance() throws Exception { return (Supplier<Object>) define().getConstructor().newInstance(); }
    }

    static void check(boolean ok, String what) {
        if (!ok) throw new AssertionError(what);
    }

    /** Returns what is left in the VM's own memory. */
    static long churn(int loaders) throws Exception {
        for (int i = 0; i < loaders; i++) {
            var loader = new Loader();
            loader.instance().get();
            if (i % 4 == 0) Proxy.newProxyInstance(loader, new Class<?>[] {Api.class}, (p, m, a) -> null).toString();
            new Loader().loadClass("java.lang.String");
        }
        for (int i = 0; i < 17; i++) System.gc(); // a cycle frees only what has grown old
        ManagementFactory.getClassLoadingMXBean().getLoadedClassCount();
        return Runtime.getRuntime().freeMemory();
    }

    static void cycle() throws Exception {
        Supplier<Object> live = new Loader().instance(), dead = new Loader().instance();
        var remains = List.of(new WeakReference<>(dead.get()), new WeakReference<>(dead.getClass()), new WeakReference<>(dead.getClass().getClassLoader()));
        var statics = new WeakReference<>(live.get());
        var classes = ManagementFactory.getClassLoadingMXBean();
        for (int i = 0; i < 3; i++) System.gc();
        long unloaded = classes.getUnloadedClassCount();
        dead = null;
        System.gc();
        check(remains.stream().allMatch(r -> r.get() == null), "a dead loader");
        check(classes.getUnloadedClassCount() >= unloaded + 3, "a class, its array class and its lambda");
        check(statics.get() == live.get(), "a loader that only an instance holds");
    }

    /** The VM must lock a loader that is not parallel capable. */
    static void race() throws Exception {
        var inside = new AtomicInteger();
        var loader = new Loader() {
            protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
                if (!name.endsWith("Plugin")) return super.loadClass(name, resolve);
                check(Thread.holdsLock(this) && inside.incrementAndGet() == 1, "one thread at a time, and once");
                return define();
            }
        };
        Callable<Class<?>> load = () -> Class.forName("Loaders$Plugin", true, loader);
        var pool = Executors.newFixedThreadPool(4);
        try {
            for (var result : pool.invokeAll(List.of(load, load, load, load))) result.get();
        } finally {
            pool.shutdown();
        }
    }

    public static void main(String[] args) throws Exception {
        try (InputStream in = Loaders.class.getResourceAsStream("Loaders$Plugin.class")) {
            plugin = in.readAllBytes();
        }
        switch (args[0]) {
            case "race" -> race();
            case "cycle" -> cycle();
            case "dump" -> { // which is the first to find that a module has died
                var bean = ManagementFactory.getPlatformMXBean(com.sun.management.HotSpotDiagnosticMXBean.class);
                Proxy.newProxyInstance(new Loader(), new Class<?>[] {Api.class}, (p, m, a) -> null);
                bean.dumpHeap("heap.hprof", true);
            }
            default -> {
                int loaders = 400;
                long before = churn(loaders), growth = churn(loaders) - before;
                // Tables that have grown account for up to 1 KB a loader. Its classes would take over 10.
                check(growth < 2500 * loaders, growth + " bytes are left of " + loaders + " loaders");
            }
        }
        System.out.println("ok");
    }
}
