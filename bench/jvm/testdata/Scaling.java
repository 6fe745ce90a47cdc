import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.ArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.function.IntConsumer;

/** Usage: Scaling PART N. N counts classes, or the threads that share a fixed amount of work. */
public class Scaling {
    public interface Api { Api next(Api other); }

    public static class Piece000000 implements Api {
        static int[] state = new int[4];

        public Api next(Api other) { return "constant".length() > state.length ? this : other; }
    }

    static class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }
    }

    static void classes(int n, boolean oneLoader) throws Exception {
        String file = new String(Scaling.class.getResourceAsStream("Scaling$Piece000000.class").readAllBytes(), ISO_8859_1);
        var shared = new Loader();
        var kept = new ArrayList<Api>();
        for (int i = 0; i < n; i++) {
            byte[] bytes = file.replace("000000", Integer.toString(100000 + i)).getBytes(ISO_8859_1);
            kept.add(((Api) (oneLoader ? shared : new Loader()).define(bytes).getConstructor().newInstance()).next(null));
        }
    }

    /** The threads are all alive from the first one's start to the last one's end. */
    static void threads(int n, IntConsumer body) throws InterruptedException {
        CountDownLatch ready = new CountDownLatch(n), done = new CountDownLatch(n);
        for (int i = 0; i < n; i++) {
            int index = i;
            new Thread(() -> {
                meet(ready);
                body.accept(index);
                meet(done);
            }).start();
        }
        done.await();
    }

    static void meet(CountDownLatch latch) {
        latch.countDown();
        try {
            latch.await();
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    static long count;
    static Object garbage;

    static synchronized void turn() { count++; }

    public static void main(String[] args) throws Exception {
        int n = Integer.parseInt(args[1]);
        switch (args[0]) {
            case "classes" -> classes(n, true);
            case "loaders" -> classes(n, false);
            case "monitor" -> {
                threads(n, index -> { for (int i = 0; i < 1_000_000 / n; i++) turn(); });
                if (count != 1_000_000) throw new AssertionError(count);
            }
            case "ring" -> {
                var tokens = new Semaphore[n];
                for (int i = 0; i < n; i++) tokens[i] = new Semaphore(i == 0 ? 1 : 0);
                threads(n, index -> {
                    for (int i = 0; i < 100_000 / n; i++) {
                        tokens[index].acquireUninterruptibly();
                        tokens[(index + 1) % n].release();
                    }
                });
            }
            case "allocation" -> threads(n, index -> { for (int i = 0; i < 8_000_000 / n; i++) garbage = new byte[240]; });
            default -> throw new IllegalArgumentException(args[0]);
        }
    }
}
