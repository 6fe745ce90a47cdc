import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;

/** Asks the diagnostic bean for what HotSpot would do and Tenure cannot. */
public class Refusals {
    public static void main(String[] args) throws Exception {
        var bean = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        for (String name : new String[] {"MinHeapFreeRatio", "G1PeriodicGCInterval"}) {
            try { bean.setVMOption(name, "-1"); } catch (IllegalArgumentException e) { System.out.println(e.getMessage()); }
        }
    }
}
