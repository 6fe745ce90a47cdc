/** Shows what the command line gave it, and ends with an exception, a late thread and a hook. */
public class Launch {
    static native void missing(int[] numbers);

    public static void main(String[] args) {
        System.out.println(java.util.List.of(args) + " " + System.getProperty("greeting") + " " + Launch.class.desiredAssertionStatus());
        try {
            missing(null);
        } catch (UnsatisfiedLinkError e) {
            System.out.println(e);
        }
        Thread main = Thread.currentThread();
        new Thread(() -> {
            try {
                main.join();
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
            System.out.println("after main");
        }).start();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        throw new IllegalStateException("outer", new ArithmeticException("inner"));
    }
}
