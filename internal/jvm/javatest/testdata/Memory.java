import java.lang.management.ManagementFactory;
import java.lang.ref.*;
import java.nio.ByteBuffer;
import java.util.*;
import java.util.concurrent.CountDownLatch;

public class Memory extends Check {
    static final CountDownLatch done = new CountDownLatch(2);

    static class Mortal { @SuppressWarnings("deprecation") protected void finalize() { done.countDown(); } }
    public static class Plugin { static final byte[] STATE = new byte[100_000]; }

    static Object plugin() throws Exception {
        byte[] file = Memory.class.getResourceAsStream("Memory$Plugin.class").readAllBytes();
        return new ClassLoader(null) { Class<?> define() { return defineClass(null, file, 0, file.length); } }.define().getConstructor().newInstance();
    }

    static void exhaust() {
        var hoard = new ArrayList<long[]>();
        while (true) hoard.add(new long[20_000]);
    }

    public static void main(String[] args) throws Exception {
        var queue = new ReferenceQueue<Object>();
        var held = new Object();
        var weak = new WeakReference<>(new Object(), queue);
        var phantom = new PhantomReference<>(new Object(), queue);
        var kept = new WeakReference<>(held);
        var soft = new SoftReference<>(new byte[1000]);
        var interned = new WeakReference<>(("fleeting" + args.length).intern());
        new Mortal();
        Cleaner.create().register(new Object(), done::countDown);
        System.gc();
        done.await();
        show(Set.of(queue.remove(), queue.remove()).equals(Set.of(weak, phantom)), weak.get(), kept.get() == held, soft.get() != null, interned.get());

        sink = plugin();
        var loader = new WeakReference<>(sink.getClass().getClassLoader());
        System.gc();
        show(loader.get() == sink.getClass().getClassLoader());
        sink = null;
        System.gc();
        show(loader.get(), ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount() > 0);
        for (int i = 0; i < 300; i++) plugin(); // more statics than the heap holds

        for (int i = 0; i < 3; i++) fails(Memory::exhaust);
        attempt(() -> new long[100_000_000]);
        attempt(() -> new byte[Integer.MAX_VALUE]);
        show(soft.get());
        for (int i = 0; i < 40; i++) ByteBuffer.allocateDirect(1 << 20).putLong(8, i);
    }
}
