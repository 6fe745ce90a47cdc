import static java.lang.invoke.MethodType.methodType;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.lang.invoke.*;
import java.lang.reflect.Field;
import sun.misc.Unsafe;

/** The corners of static fields, special calls and hidden classes. */
public class Linking extends Check {
    static long total = 7;
    static byte small = 1;
    static Object thing = "first";
    static final VarHandle TOTAL = handle("total", long.class), SMALL = handle("small", byte.class), THING = handle("thing", Object.class);

    static VarHandle handle(String name, Class<?> type) {
        try {
            return MethodHandles.lookup().findStaticVarHandle(Linking.class, name, type);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static void statics() throws Throwable {
        Field instance = Unsafe.class.getDeclaredField("theUnsafe"), field = Linking.class.getDeclaredField("total");
        instance.setAccessible(true);
        Unsafe unsafe = (Unsafe) instance.get(null);
        long offset = unsafe.staticFieldOffset(field);
        show(unsafe.staticFieldBase(field), unsafe.getLong(Linking.class, offset), TOTAL.describeConstable().isPresent());
        MethodHandle getter = MethodHandles.lookup().findStaticGetter(Linking.class, "total", long.class);
        long sum = 0;
        for (int i = 0; i < 30_000; i++) { // often enough to be compiled
            unsafe.putLong(Linking.class, offset, total + 1);
            TOTAL.getAndAdd(2L);
            SMALL.compareAndSet(small, (byte) i);
            THING.compareAndSet(thing, (Object) i);
            sum += (long) getter.invokeExact() + unsafe.getLongVolatile(Linking.class, offset);
        }
        show(total, small, thing, sum, field.get(null));
    }

    public static class Top { public String name() { return "top"; } }
    public static class Middle extends Top { public static String n4me() { return "static"; } }
    public static class Bottom extends Middle { public static MethodHandles.Lookup lookup() { return MethodHandles.lookup(); } }

    interface Sized { int size(); }
    abstract static class Vague implements Sized { abstract int weight(); }
    abstract static class Exact extends Vague { static MethodHandles.Lookup lookup() { return MethodHandles.lookup(); } }

    static byte[] file(String name) throws Exception {
        byte[] bytes = Linking.class.getResourceAsStream(name + ".class").readAllBytes();
        return new String(bytes, ISO_8859_1).replace("n4me", "name").getBytes(ISO_8859_1);
    }

    static void special() throws Throwable {
        MethodHandles.lookup().defineClass(file("Linking$Middle"));
        show(Bottom.lookup().findSpecial(Top.class, "name", methodType(String.class), Bottom.class).invoke(new Bottom()));
        fails(() -> Exact.lookup().findSpecial(Vague.class, "weight", methodType(int.class), Exact.class));
        fails(() -> Exact.lookup().findSpecial(Vague.class, "size", methodType(int.class), Exact.class));
    }

    static Class<?> hide(String name) throws Exception { return MethodHandles.lookup().defineHiddenClass(file(name), true).lookupClass(); }

    static void hidden() throws Exception {
        fails(() -> hide("KeepsItself"));
        fails(() -> hide("ReturnsItself"));
        Class<?> twin = hide("NamesItsTwin");
        show(twin.getDeclaredField("other").getType() == NamesItsTwin.class, twin.getDeclaredConstructor().newInstance().toString());
    }

    public static void main(String[] args) throws Throwable {
        statics();
        special();
        hidden();
    }
}

class KeepsItself { KeepsItself self = this; }

class ReturnsItself { ReturnsItself self() { return this; } }

class NamesItsTwin {
    NamesItsTwin other;

    public String toString() {
        Object made = new NamesItsTwin();
        return (made.getClass() == getClass()) + " " + (made instanceof NamesItsTwin) + " " + NamesItsTwin.class.isHidden();
    }
}
