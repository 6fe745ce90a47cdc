import java.util.*;
import java.util.function.Supplier;

/** Uses many kinds of instruction, so that damage to its class file can hit each rule. */
public class Subject extends AbstractList<String> implements Cloneable {
    static final long SEED = 7;
    private final double[][] grid = new double[2][3];
    private long total;

    Subject(boolean wide) { this(wide ? new StringBuilder(wide ? 1 : 2) : "narrow"); }

    Subject(CharSequence name) { modCount = name.length(); }

    public int size() { return grid.length; }

    public String get(int i) {
        switch (i) {
            case 0: case 1: case 2: return null;
            case 3: return String.valueOf(total++ * grid[0][1]++);
        }
        switch (i) {
            case -100: case 9000: throw new IndexOutOfBoundsException();
            default: return (String) pick(i > 5).get(0);
        }
    }

    List<?> pick(boolean linked) {
        AbstractList<Object> list = linked ? new LinkedList<>() : new ArrayList<>();
        Supplier<Object> s = this::toString;
        list.add(s instanceof Runnable ? Subject.class : super.hashCode());
        return list;
    }

    synchronized float sum(byte[] bytes, Object[] out, long step) throws Exception {
        float sum = 1.5f;
        for (int i = 0; i < bytes.length; i++) {
            try {
                synchronized (out) { sum += bytes[i] += (byte) (step << i); }
            } catch (IllegalStateException | ArithmeticException e) {
                out[i] = e;
            } finally {
                total ^= SEED;
            }
        }
        out[0] = clone();
        return sum;
    }
}
