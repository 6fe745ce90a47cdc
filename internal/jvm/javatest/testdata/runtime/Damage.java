import java.io.InputStream;
import java.lang.reflect.Method;
import java.util.Random;
import java.util.function.Supplier;

/** Loads, inspects and runs damaged copies of a class. Any exception will do; a crash will not. */
public class Damage {
    /** It has no loop, so that no copy runs for ever. */
    public static class Subject implements Supplier<Object> {
        static final String NAME = "name";
        static long total = 5;
        int[][] grid = new int[2][3];
        Object last;

        @Deprecated
        public synchronized double mix(int i, long l, String s) throws IllegalStateException {
            try {
                switch (i) {
                    case 1: return grid[1][2]++ + l;
                    case 2: last = new StringBuilder(s); break;
                    default: total += s.length();
                }
                return last instanceof CharSequence c ? c.length() : ((Integer) last).floatValue();
            } catch (RuntimeException e) {
                return -1;
            } finally {
                total--;
            }
        }

        public Object get() {
            Supplier<Object> inner = () -> new Object[] {NAME, Subject.class, last};
            return mix(1, 2, NAME) + mix(2, total, "s") + mix(3, 4, null) > 0 ? inner.get() : this;
        }
    }

    static class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }
    }

    public static void main(String[] args) throws Exception {
        byte[] sound;
        try (InputStream in = Damage.class.getResourceAsStream("Damage$Subject.class")) {
            sound = in.readAllBytes();
        }
        Random random = new Random(1);
        int ran = 0, refused = 0;
        for (int i = Integer.parseInt(args[0]); i > 0; i--) {
            byte[] bytes = sound.clone();
            int at = random.nextInt(bytes.length);
            bytes[at] = (byte) (random.nextBoolean() ? random.nextInt() : bytes[at] + random.nextInt(5) - 2);
            try {
                Class<?> c = new Loader().define(bytes);
                ((Supplier<?>) c.getConstructor().newInstance()).get();
                ran++;
                c.getDeclaredFields();
                for (Method m : c.getDeclaredMethods()) m.getAnnotations();
                c.getNestMembers();
                c.getDeclaredClasses();
                c.getDeclaringClass();
            } catch (Throwable e) {
                refused++;
            }
        }
        System.out.println(ran > 0 && refused > 0 ? "ok" : ran + " ran and " + refused + " did not");
    }
}
