import java.io.*;
import java.util.concurrent.CountDownLatch;

/** More threads wait in the kernel than Go allows by default. */
public class Crowd {
    public static void main(String[] args) throws Exception {
        new ProcessBuilder("mkfifo", "fifo").start().waitFor();
        var fifo = new RandomAccessFile("fifo", "rw");
        int n = 10_500;
        CountDownLatch started = new CountDownLatch(n), done = new CountDownLatch(n);
        for (int i = 0; i < n; i++) {
            new Thread(null, () -> {
                try {
                    started.countDown();
                    if (fifo.read() == 0) done.countDown();
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            }, "reader", 128 << 10).start();
        }
        started.await();
        Thread.sleep(500);
        fifo.write(new byte[n]);
        done.await();
        System.out.println("ok");
    }
}
