import java.io.*;
import java.lang.annotation.*;
import java.lang.invoke.*;
import java.lang.reflect.*;
import java.util.*;

public class Reflection extends Check {
    @Retention(RetentionPolicy.RUNTIME) @interface Note { String value() default "none"; long[] sizes() default {1, 2}; }
    @Note("pair") record Pair<T extends Comparable<T>>(T left, @Note long right) implements Serializable {}
    static class Node implements Serializable { int id = 4; transient int lost = 5; Object next = new ArrayList<>(List.of("x", 2.5)); }
    public static class Loaded { public String toString() { return "loaded"; } }

    private volatile long count;

    static double scale(@Note(sizes = 9) long n, double by) throws IOException {
        if (n < 0) throw new IOException("negative");
        churn();
        return n * by;
    }

    static class Loader extends ClassLoader {
        Class<?> define(byte[] file) { return defineClass(null, file, 0, file.length); }
    }

    public static void main(String[] args) throws Throwable {
        show(Pair.class.toGenericString(), Pair.class.getAnnotations(), Pair.class.getRecordComponents(), Pair.class.getNestHost(), Pair.class.getDeclaringClass());
        show(new Object() {}.getClass().getEnclosingMethod(), int[][].class.getInterfaces(), String.class.getModule(), Map.Entry.class.getModifiers());
        Method scale = Reflection.class.getDeclaredMethod("scale", long.class, double.class);
        show(scale, scale.getParameterAnnotations(), scale.invoke(null, 3, 1.5f));
        fails(() -> scale.invoke(null, -1, 0));
        fails(() -> scale.invoke(null, "1", 0));
        fails(() -> String.class.getDeclaredField("value").setAccessible(true));
        fails(() -> Class.forName("no.Such"));
        Object array = Array.newInstance(long.class, 2);
        Array.set(array, 1, 'a');
        show(array, Array.get(array, 1), Array.getDouble(array, 1));
        Comparator<?> proxy = (Comparator<?>) Proxy.newProxyInstance(null, new Class<?>[] {Comparator.class}, (p, m, a) -> m.getName().length());
        show(proxy.compare(null, null), proxy.hashCode());

        var lookup = MethodHandles.lookup();
        MethodHandle handle = MethodHandles.insertArguments(lookup.unreflect(scale), 1, 2.0);
        show((double) handle.invokeExact(4L), handle.invoke(5), handle.invokeWithArguments(6), handle);
        attempt(() -> (int) handle.invokeExact(4L));
        show(lookup.findVirtual(List.class, "size", MethodType.methodType(int.class)).invoke(List.of(1, 2)));
        var site = new MutableCallSite(MethodHandles.constant(String.class, "old"));
        site.setTarget(MethodHandles.constant(String.class, "new"));
        VarHandle count = lookup.findVarHandle(Reflection.class, "count", long.class);
        var self = new Reflection();
        show(site.dynamicInvoker().invoke(), count.getAndAdd(self, 5L), count.compareAndSet(self, 5L, 9L), self.count);
        show(StackWalker.getInstance().walk(frames -> frames.map(StackWalker.StackFrame::getMethodName).toList()).toString());

        var bytes = new ByteArrayOutputStream();
        try (var out = new ObjectOutputStream(bytes)) { out.writeObject(new Object[] {new Pair<>("l", 2), new Node()}); }
        Object[] read = (Object[]) new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
        show(Arrays.hashCode(bytes.toByteArray()), read[0], ((Node) read[1]).lost, ((Node) read[1]).next);

        byte[] file = Reflection.class.getResourceAsStream("Reflection$Loaded.class").readAllBytes();
        var loader = new Loader();
        Object twin = loader.define(file).getConstructor().newInstance();
        show(twin, twin instanceof Loaded);
        fails(() -> loader.define(file));
        attempt(() -> new Loader().define(Arrays.copyOf(file, 50)));
        int areturn = new String(file, "ISO-8859-1").lastIndexOf(0xb0);
        file[areturn] = (byte) 0xac; // ireturn
        fails(() -> new Loader().define(file).getConstructor().newInstance());
    }
}
