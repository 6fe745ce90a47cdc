import java.util.concurrent.locks.LockSupport;

/** Usage: Wakes TURNS nap|BUSY. Naps, or wakes a thread and spins until it answers, beside that many threads that only spin. */
public class Wakes {
    static volatile int question, answer;

    static Thread forever(Runnable step) {
        Thread thread = new Thread(() -> { while (question >= 0) step.run(); });
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    public static void main(String[] args) {
        int turns = Integer.parseInt(args[0]);
        if (args[1].equals("nap")) {
            while (turns-- > 0) LockSupport.parkNanos(100_000);
            return;
        }
        for (int busy = Integer.parseInt(args[1]); busy > 0; busy--) forever(() -> {});
        Thread other = forever(() -> {
            LockSupport.park();
            answer = question;
        });
        while (question < turns) {
            question++;
            LockSupport.unpark(other);
            while (answer != question) {}
        }
    }
}
