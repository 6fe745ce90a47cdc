import java.lang.management.ManagementFactory;

/** Has only the second of three collections logged. */
public class Verbose {
    public static void main(String[] args) {
        var memory = ManagementFactory.getMemoryMXBean();
        for (boolean next : new boolean[] {true, false, false}) {
            System.gc();
            System.out.println(memory.isVerbose());
            memory.setVerbose(next);
        }
    }
}
