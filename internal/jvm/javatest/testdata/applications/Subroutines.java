/** Compiled for Java 1.4, in which a finally block is a subroutine and there are no stack maps. */
public class Subroutines {
    static Object sink;
    static final StringBuffer LOG = new StringBuffer();

    static void note(int step) {
        for (int i = 0; i < 100; i++) sink = new byte[10000];
        LOG.append(step);
    }

    /** One slot holds a pending reference on one path into the subroutines, and a number on another. */
    static Object run(int n) {
        for (long turn = 0; turn < 3; turn++) {
            try {
                try {
                    if (n == 0) return new String("returned");
                    if (n == 1) throw new IllegalStateException("thrown");
                    if (n == 2) continue;
                    if (n == 3) break;
                } finally {
                    try { note(1 / (n - 4)); } finally { note(2); }
                    if (n == 5) continue;
                }
            } catch (ArithmeticException e) {
                note(3);
            } finally {
                switch (n) { case 6: return new Long(turn); case 7: note(7); default: note(4); }
            }
        }
        return "finished";
    }

    public static void main(String[] args) {
        for (int n = 0; n < 8; n++) {
            try { System.out.println(run(n)); } catch (RuntimeException e) { e.printStackTrace(System.out); }
        }
        System.out.println(LOG);
    }
}
