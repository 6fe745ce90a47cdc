import java.lang.invoke.*;
import java.lang.management.*;
import java.lang.ref.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;

/** What a program could notice of being compiled. Each part warms its code up, and then surprises it. */
public class Compiled {
    static final int WARM = 3000;

    public static void main(String[] args) throws Throwable {
        overriding();
        if (args.length > 0) return;
        traces();
        overflow();
        locks();
        spinning();
        copies();
        bulk();
        types();
        handles();
        loops();
        shuffling();
    }

    static class Base { int weight() { return 1; } }
    static class Heavy extends Base { int weight() { return 1000; } }
    static Base current = new Base();

    static void change() throws Exception { current = (Base) Class.forName("Compiled$Heavy").getDeclaredConstructor().newInstance(); }

    static void overriding() throws Exception {
        long total = 0;
        Callable<?>[] steps = {() -> 1, () -> 2, () -> 3, () -> 4, () -> 5, () -> { change(); return 6; }};
        byte[] when = new byte[40_000];
        when[35_000] = 5;
        for (int i = 0; i < when.length; i++) {
            steps[when[i] + i % 5].call(); // no branch, so the frame stays compiled
            total += current.weight();
        }
        System.out.println("overriding " + total);
        Light light = new Light();
        for (int i = 0; i < WARM; i++) total += weigh(light);
        System.out.println(total + weigh((Light) Class.forName("Compiled$Lighter").getDeclaredConstructor().newInstance()));
    }

    static class Light { int weight() { return 2; } }
    static class Lighter extends Light { int weight() { return -7; } }
    static int weigh(Light b) { return b.weight(); }

    static class Link { Link next; int[] data = new int[2]; }
    static int inner(Link l, int i) { return l.next.data[i] / (i + 1); }
    static int middle(Link l, int i) { return inner(l, i) + 1; }
    static int outer(Link l, int i) { return middle(l, i) + (i == 1 ? where() : 0); }
    static boolean tell;
    static int where() {
        StackTraceElement[] trace = new Throwable().getStackTrace();
        if (tell) System.out.println(Arrays.toString(trace));
        return trace.length;
    }

    static void traces() {
        Link l = new Link();
        l.next = new Link();
        for (int i = 0; i < WARM; i++) outer(l, i & 1);
        tell = true;
        outer(l, 1);
        for (Link bad : new Link[] {l, l.next, null}) {
            try {
                outer(bad, -1);
            } catch (RuntimeException e) {
                System.out.println(e + " " + Arrays.toString(e.getStackTrace()));
            }
        }
    }

    static int depth;
    static long dive(long a, Object o) { depth++; return dive(a + 1, o) + o.hashCode(); }
    static synchronized int diveLocked(int n) { try { return diveLocked(n + 1); } finally { depth--; } }

    static void overflow() {
        for (int i = 0; i < 4; i++) {
            try {
                System.out.println(i % 2 == 0 ? dive(depth = 0, "") : diveLocked(0));
            } catch (StackOverflowError e) {
                System.out.println("overflow " + e.getStackTrace()[5].getMethodName() + " " + (Math.abs(depth) > 1000) + " " + Thread.holdsLock(Compiled.class));
            }
        }
    }

    static final Object A = new StringBuilder(), B = new ArrayList<>();
    static int count;
    static void lockInner(Runnable r) { synchronized (B) { synchronized (A) { count++; r.run(); } } }
    static void lockOuter(Runnable r) { synchronized (A) { lockInner(r); } }

    static void locks() throws Exception {
        Runnable[] quiet = {() -> {}, () -> {}, () -> {}, () -> {}};
        Thread[] threads = new Thread[3];
        for (int t = 0; t < threads.length; t++) {
            (threads[t] = new Thread(() -> { for (int i = 0; i < 20_000; i++) lockOuter(quiet[i & 3]); })).start();
        }
        for (Thread t : threads) t.join();
        lockOuter(() -> {
            ThreadInfo me = ManagementFactory.getThreadMXBean().getThreadInfo(new long[] {Thread.currentThread().getId()}, true, false)[0];
            TreeSet<String> held = new TreeSet<>();
            for (MonitorInfo m : me.getLockedMonitors()) held.add(m.getClassName() + " " + m.getLockedStackFrame().getMethodName());
            System.out.println(held);
        });
        try {
            lockOuter(() -> { throw new IllegalStateException(); });
        } catch (IllegalStateException e) {
            System.out.println("locks " + count + " " + Thread.holdsLock(A) + " " + Thread.holdsLock(B));
        }
    }

    static volatile boolean stop;
    static volatile int turns;
    static long fib(int n) { return n < 2 || stop ? n : fib(n - 1) + fib(n - 2); }

    /** Neither a loop nor a recursion holds up a collection, and both see a volatile write. */
    static void spinning() throws Exception {
        Thread loop = new Thread(() -> { int[] kept = {7}; turns = 1; while (!stop) kept[0] |= 1; turns = kept[0]; });
        Thread recursion = new Thread(() -> fib(90));
        loop.start();
        recursion.start();
        while (turns == 0) Thread.yield();
        for (int i = 0; i < 3; i++) {
            Thread.sleep(15);
            System.gc();
        }
        stop = true;
        loop.join();
        recursion.join();
        System.out.println("spinning " + turns);
    }

    static String copy(Object from, int i, Object to, int j, int n) {
        try {
            System.arraycopy(from, i, to, j, n);
            return "";
        } catch (RuntimeException e) {
            return e.toString();
        }
    }

    static void copies() {
        Random random = new Random(1);
        byte[] bytes = new byte[100]; char[] chars = new char[100]; long[] longs = new long[100]; Object[] objects = new Object[100];
        Object[] all = {bytes, chars, longs, objects, bytes, objects, new String[100], "no array", null};
        long sum = 0;
        for (int i = 0; i < 4 * WARM; i++) {
            int at = i % 100, which = random.nextInt(all.length);
            bytes[at] = (byte) i; chars[at] = (char) i; longs[at] = i * 0x100000001L; objects[at] = "" + i;
            sum = sum * 31 + copy(all[which], random.nextInt(50) - 1, all[i % 9 == 0 ? random.nextInt(all.length) : which], random.nextInt(50) - 1, random.nextInt(60) - 1).hashCode();
            if (i % 16 == 0) sum += Arrays.hashCode(bytes) + Arrays.hashCode(chars) + Arrays.hashCode(longs) + Arrays.hashCode(objects);
            if (i % 8 == 0) sum += Arrays.hashCode(longs.clone()) + Arrays.hashCode(Arrays.copyOf(objects, at, String[].class)) + objects.clone()[at].hashCode();
        }
        System.out.println("copies " + sum);
    }

    static long bulk(int i) {
        int n = i % 71;
        byte[] bytes = new byte[n]; char[] chars = new char[n]; int[] ints = new int[n]; long[] longs = new long[n];
        Arrays.fill(bytes, (byte) i); Arrays.fill(chars, (char) -i); Arrays.fill(ints, -i); Arrays.fill(longs, i * -0x123456789L);
        byte[] other = Arrays.copyOf(bytes, i % 13 == 0 ? n + 1 : n);
        if (n > 0 && i % 3 != 0) other[i / 3 % n] ^= 0x80;
        String text = new String(other, n / 8, n - n / 8, java.nio.charset.StandardCharsets.UTF_8);
        return Arrays.hashCode(bytes) + Arrays.hashCode(chars) + Arrays.hashCode(ints) + Arrays.hashCode(longs) + text.hashCode()
            + (Arrays.equals(bytes, other) ? 1 : 0) + (text.equals(new String(bytes, n / 8, n - n / 8, java.nio.charset.StandardCharsets.ISO_8859_1)) ? 2 : 0);
    }

    /** Bytes to chars and back, with a char that does not fit at each place in turn. */
    static long recode(int i) {
        int n = i % 43, at = i % 5;
        char[] chars = new char[at + n + 2];
        for (int k = 0; k < chars.length; k++) chars[k] = (char) (i + 37 * k & (i % 2 == 0 ? 0x7F : 0xFF));
        if (i % 3 == 0) chars[i / 3 % chars.length] = (char) (0x80 << i % 9);
        String text = new String(chars, at, n);
        var bytes = java.nio.ByteBuffer.allocate(n + 9);
        var result = java.nio.charset.StandardCharsets.US_ASCII.newEncoder().encode(java.nio.CharBuffer.wrap(chars, at, n), bytes.position(i % 7), true);
        text.getChars(n / 9, n, chars, i % 3);
        return text.hashCode() + 3L * Arrays.hashCode(chars) + 5L * Arrays.hashCode(bytes.array()) + bytes.position() + result.toString().length();
    }

    static void bulk() {
        long sum = 0;
        for (int i = 0; i < 3 * WARM; i++) sum = sum * 31 + bulk(i) + recode(i);
        System.out.println("bulk " + sum);
    }

    static int classify(Object o) {
        return (o instanceof Comparable ? 1 : 0) | (o instanceof Object[] ? 2 : 0) | (o instanceof CharSequence[] ? 4 : 0) | (o instanceof int[] ? 8 : 0)
            | (o instanceof Object[][] ? 16 : 0) | (o instanceof AbstractList ? 32 : 0) | (o instanceof Cloneable ? 64 : 0) | (o instanceof String ? 128 : 0);
    }

    static void types() {
        Object[] all = {null, "", 1, new int[0], new int[0][0], new String[0], new Object[0], new StringBuilder[0][0], new ArrayList<>(), new Object(), new long[0]};
        Class<?>[] classes = {int.class, Object.class, Object[].class, Comparable.class, List.class, String.class};
        WeakReference<Object> weak = new WeakReference<>(all[9]);
        long sum = 0;
        for (int i = 0; i < WARM; i++) {
            Object o = all[i % all.length];
            Class<?> c = classes[i % classes.length];
            sum = sum * 31 + classify(o) + (c.isInstance(o) ? 3 : 0) + (c.isArray() ? 5 : 0) + (c.isPrimitive() ? 7 : 0) + (c.isInterface() ? 17 : 0)
                + (o != null && c.isAssignableFrom(o.getClass()) ? 11 : 0) + (weak.refersTo(o) ? 13 : 0) + (weak.get() == o ? 19 : 0)
                + (System.identityHashCode(o) == System.identityHashCode(all[i % all.length]) ? 0 : 1);
        }
        System.out.println("types " + sum);
    }

    static final MutableCallSite SITE = new MutableCallSite(MethodHandles.constant(int.class, 1));
    static final MethodHandle CURRENT = SITE.dynamicInvoker(), MAX;
    static final VarHandle CELLS = MethodHandles.arrayElementVarHandle(long[].class);
    static {
        try {
            MAX = MethodHandles.insertArguments(MethodHandles.lookup().findStatic(Math.class, "max", MethodType.methodType(long.class, long.class, long.class)), 0, 50L);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static long throughHandles(long[] cells, int i, AtomicReference<Object> last) throws Throwable {
        CELLS.getAndAdd(cells, i & 3, (long) MAX.invokeExact((long) i));
        Object made = new int[] {i};
        return (int) CURRENT.invokeExact() + (long) CELLS.compareAndExchange(cells, 0, 50L, 1L) + ((int[]) last.getAndSet(made))[0] + (last.compareAndSet(cells, null) ? 1 : 0);
    }

    static void handles() throws Throwable {
        long[] cells = new long[4];
        AtomicReference<Object> last = new AtomicReference<>(new int[1]);
        long sum = 0;
        for (int i = 0; i < WARM; i++) {
            if (i == WARM - 100) SITE.setTarget(MethodHandles.constant(int.class, 1_000_000));
            sum += throughHandles(cells, i, last);
        }
        System.out.println("handles " + sum + Arrays.toString(cells));
    }

    static int total(int[] a, Link l, int from, int n) {
        int sum = 0;
        for (int i = from; i < n; i++) sum += a[i] + l.data.length;
        return sum;
    }

    static int aliased(int[] a, int[] b, Link x, Link y) {
        int sum = 0;
        for (int i = 0; i < a.length; i++) {
            sum += a[0] + x.data[0];
            b[0]++;
            y.data = new int[] {sum};
            sum += a[0] + x.data[0];
        }
        return sum;
    }

    static void loops() {
        int[] a = {1, 2, 3, 4};
        Link l = new Link();
        long sum = 0;
        for (int i = 0; i < WARM; i++) sum += total(a, l, 0, 4) + aliased(a, a, l, l);
        System.out.println("loops " + sum + " " + total(null, null, 0, 0));
        for (int[] range : new int[][] {{-1, 2}, {0, 5}}) {
            try {
                total(a, l, range[0], range[1]);
            } catch (RuntimeException e) {
                System.out.println(e);
            }
        }
    }

    record Cell(int id, Cell other) {}

    /** Moves the only references to old objects about, while young ones come and go and a marker runs. */
    static void shuffling() {
        Cell[] old = new Cell[20_000];
        Arrays.setAll(old, i -> new Cell(i, new Cell(-i, null)));
        System.gc();
        Random random = new Random(2);
        long sum = 0;
        for (int i = 0; i < 600_000; i++) {
            int x = random.nextInt(old.length), y = random.nextInt(old.length);
            Cell taken = old[x];
            old[x] = old[y];
            old[y] = i % 4 == 0 ? new Cell(taken.id, taken.other) : taken;
            sum += taken.id + taken.other.id + new int[i & 31].length;
        }
        for (Cell c : old) sum = sum * 3 + c.id - c.other.id;
        System.out.println("shuffling " + sum);
    }
}
