import com.sun.management.HotSpotDiagnosticMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.ref.*;
import java.nio.file.*;
import java.util.concurrent.CountDownLatch;

/** Dumps a heap with one of everything, first with the dead objects and then without. */
public class Dumped {
    static class Base {
        boolean z = true; byte b = -2; char c = 'é'; short s = -300; int i = 1 << 20;
        float f = 1.5f; long j = -1L << 40; double d = 0.25; Object hidden = new int[] {1, 2};
    }
    static class Derived extends Base { String hidden = "own"; char[][] grid = {{'a'}, null}; Class<?> type = Base.class; }
    interface Constants { Object ANSWER = new long[] {42}; }
    static class Held {}
    static class Softly {}
    static class Local {}
    static class Lock {}
    static class Garbage {}
    public static class Guest { static Object mine = new float[] {2}; }

    static final Derived[] all = {new Derived(), new Derived(), null};
    static final Held held = new Held();
    static final Object weak = new WeakReference<>(held), phantom = new PhantomReference<>(held, null), soft = new SoftReference<>(new Softly());
    static final Object cleared = new WeakReference<>(null);
    static byte small = -7;
    static double ratio = 2.5;
    static Object guest;

    static class Host extends ClassLoader {
        Class<?> define(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }
    }

    static void stay(CountDownLatch there) {
        Local local = new Local();
        synchronized (new Lock()) {
            there.countDown();
            try { Thread.sleep(Long.MAX_VALUE); } catch (InterruptedException e) { System.out.println(local); }
        }
    }

    public static void main(String[] args) throws Exception {
        Constants.ANSWER.hashCode();
        byte[] bytes = Dumped.class.getResourceAsStream("Dumped$Guest.class").readAllBytes();
        guest = new Host().define(bytes).getConstructor().newInstance();
        new Host().define(bytes).getConstructor().newInstance();
        var there = new CountDownLatch(1);
        var thread = new Thread(() -> stay(there), "stays");
        thread.setDaemon(true);
        thread.start();
        there.await();
        while (thread.getState() != Thread.State.TIMED_WAITING) Thread.yield();

        var bean = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        Files.writeString(Path.of("taken.hprof"), "mine");
        for (String path : new String[] {"taken.hprof", "no/such.hprof", "wrong.txt"}) {
            try { bean.dumpHeap(path, false); } catch (IOException | IllegalArgumentException e) { System.out.println(e); }
        }
        System.out.println(Files.readString(Path.of("taken.hprof")));
        new Garbage();
        bean.dumpHeap("all.hprof", false);
        bean.dumpHeap("live.hprof", true);
        System.out.println(Files.getPosixFilePermissions(Path.of("live.hprof")).stream().sorted().toList());
    }
}
