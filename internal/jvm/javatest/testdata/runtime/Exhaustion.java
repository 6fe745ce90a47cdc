import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;

/** Runs out of heap, of stack and of room for classes, and carries on. */
public class Exhaustion {
    public static class Filler {
        static long[] ballast = new long[100];
    }

    static class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }
    }

    static String fillHeap() {
        try {
            for (Object[] list = null; ; ) list = new Object[] {list, new byte[2000]};
        } catch (OutOfMemoryError e) {
            return e.getMessage();
        }
    }

    static synchronized int dive(int depth) { return dive(depth + 1) + 1; }

    public static void reflect(Method self) throws Throwable {
        try {
            self.invoke(null, self);
        } catch (InvocationTargetException e) {
            throw e.getCause();
        }
    }

    static void overflow() throws Exception {
        try {
            dive(0);
        } catch (StackOverflowError e) {
            System.out.println(e + " in " + e.getStackTrace()[0].getMethodName() + ", locked: " + Thread.holdsLock(Exhaustion.class));
        }
        try {
            reflect(Exhaustion.class.getMethod("reflect", Method.class));
        } catch (Throwable e) {
            System.out.println(e);
        }
    }

    static void classes(byte[] bytes) throws Exception {
        for (int i = 0; i < 2000; i++) {
            new Loader().define(bytes).getConstructor().newInstance();
            MethodHandles.lookup().defineHiddenClass(bytes, true);
        }
        System.out.println("unloaded");
        List<Class<?>> kept = new ArrayList<>();
        try {
            while (true) kept.add(new Loader().define(bytes));
        } catch (OutOfMemoryError e) {
            kept = null;
            System.out.println(e.getMessage());
        }
    }

    public static void main(String[] args) throws Exception {
        try {
            System.out.println(new long[Integer.MAX_VALUE].length);
        } catch (OutOfMemoryError e) {
            System.out.println(e.getMessage() + " in " + e.getStackTrace()[0].getMethodName());
        }
        for (int i = 0; i < 5; i++) System.out.println(fillHeap());
        Thread other = new Thread(() -> System.out.println(fillHeap()));
        other.start();
        other.join();
        overflow();
        try (InputStream in = Exhaustion.class.getResourceAsStream("Exhaustion$Filler.class")) {
            classes(in.readAllBytes());
        }
    }
}
