import java.util.Arrays;

/** What the programs share. Each prints what it sees, and HotSpot's output is the standard. */
class Check {
    interface Action { Object run() throws Throwable; }
    interface Effect { void run() throws Throwable; }

    static volatile Object sink;

    /** Text that differs from run to run, and is left out of what is printed. */
    static String hidden = "\0";

    static void show(Object... values) { System.out.println(Arrays.deepToString(values).replace(hidden, "")); }

    /** Prints a result, or an exception with its message. */
    static void attempt(Action action) {
        try { show(action.run()); } catch (Throwable e) { show(e); }
    }

    /** Prints only the class of the exception, for those whose wording is the VM's own. */
    static void fails(Effect effect) {
        try { effect.run(); show("no exception"); } catch (Throwable e) { show(e.getClass()); }
    }

    /** Allocates enough for some young collections, which move whatever the callers hold. */
    static void churn() {
        for (int i = 0; i < 300; i++) sink = new byte[10_000];
    }
}
