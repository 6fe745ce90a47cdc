import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.net.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.concurrent.locks.*;

/** Usage: Virtual N. Has N virtual threads alive at once, and tries what one of them can do. */
public class Virtual extends Check {
    static final ScopedValue<String> USER = ScopedValue.newInstance();

    static void crowd(int n) throws Exception {
        var waiting = new CountDownLatch(n);
        var gate = new CountDownLatch(1);
        var sum = new LongAdder();
        try (var executor = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int i = 0; i < n; i++) {
                int[] own = {i};
                executor.submit(() -> {
                    waiting.countDown();
                    gate.await();
                    sum.add(own[0]);
                    return null;
                });
            }
            waiting.await();
            System.gc();
            show(ManagementFactory.getThreadMXBean().getPeakThreadCount() < 100, Thread.getAllStackTraces().keySet().stream().anyMatch(Thread::isVirtual));
            gate.countDown();
        }
        show(sum);
    }

    static int depth(int n) { return n == 0 ? 0 : 1 + depth(n - 1); }

    static void inVirtual(Effect body) throws InterruptedException { Thread.startVirtualThread(() -> fails(body)).join(); }

    static void stopped(Effect waits) throws InterruptedException {
        Thread thread = Thread.ofVirtual().name("waiter").start(() -> fails(waits));
        while (thread.getState() == Thread.State.RUNNABLE) Thread.sleep(1);
        show(thread.getState(), Arrays.stream(thread.getStackTrace()).anyMatch(frame -> frame.getClassName().equals("Virtual")));
        thread.interrupt();
        thread.join();
        show(thread.getState(), thread.isAlive());
    }

    static void overflow(int level) {
        ScopedValue.where(USER, "level " + level).run(() -> {
            try {
                USER.get();
                overflow(level + 1);
            } catch (StackOverflowError e) {
                if (level > 3) throw e;
                if (!USER.get().equals("level " + level)) show("a binding was left behind");
            }
        });
    }

    static void scoped() throws Exception {
        ScopedValue.where(USER, "outer").run(() -> {
            ScopedValue.where(USER, "inner").run(() -> {
                churn();
                show(USER.get());
            });
            show(USER.get(), CompletableFuture.supplyAsync(USER::isBound, Thread::startVirtualThread).join());
        });
        overflow(0);
        show(USER.isBound());
    }

    static void sockets() throws Exception {
        try (var server = new ServerSocket(0, 300, InetAddress.getLoopbackAddress()); var executor = Executors.newVirtualThreadPerTaskExecutor()) {
            var answers = new ArrayList<Future<Integer>>();
            for (int i = 0; i < 100; i++) {
                int number = i;
                executor.submit(() -> {
                    try (var served = server.accept()) {
                        served.getOutputStream().write(served.getInputStream().read() + 1);
                        return null;
                    }
                });
                answers.add(executor.submit(() -> {
                    try (var client = new Socket(server.getInetAddress(), server.getLocalPort())) {
                        client.getOutputStream().write(number);
                        return client.getInputStream().read() - number;
                    }
                }));
            }
            int sum = 0;
            for (var answer : answers) sum += answer.get();
            show(sum);
            stopped(server::accept);
        }
    }

    static boolean isDumped(String name, String file) throws Exception {
        var path = java.nio.file.Path.of(file).toAbsolutePath();
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpThreads(path.toString(), HotSpotDiagnosticMXBean.ThreadDumpFormat.JSON);
        return java.nio.file.Files.readString(path).contains(name);
    }

    static void dumped() throws Exception {
        var gate = new Semaphore(0);
        Thread thread = Thread.ofVirtual().name("unowned").start(gate::acquireUninterruptibly);
        show(isDumped("unowned", "during"));
        gate.release();
        thread.join();
        show(isDumped("unowned", "after"));
    }

    public static void main(String[] args) throws Exception {
        inVirtual(() -> show(Thread.currentThread().isVirtual(), Thread.currentThread().isDaemon(), Thread.currentThread().getThreadGroup().getName(), depth(3000)));
        inVirtual(() -> show(StackWalker.getInstance().walk(frames -> frames.findFirst()).get().getClassName()));
        dumped();
        inVirtual(() -> depth(-1));
        stopped(() -> Thread.sleep(60_000));
        stopped(() -> { synchronized (Virtual.class) { Virtual.class.wait(); } });
        stopped(LockSupport::park);
        scoped();
        inVirtual(Virtual::scoped);
        sockets();
        crowd(Integer.parseInt(args[0]));
    }
}
