import com.sun.management.*;
import java.lang.management.ManagementFactory;
import java.util.List;
import javax.management.openmbean.CompositeData;

/** Reads and sets flags. */
public class Diagnostics extends Check {
    static final String PERIODIC = "G1PeriodicGCInterval";

    public static void main(String[] args) throws Exception {
        var bean = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        for (String name : List.of("MaxHeapSize", "MaxNewSize", "MaxRAMPercentage", "DisableExplicitGC", "UseCompressedOops",
                "ObjectAlignmentInBytes", PERIODIC, "NoSuchFlag", "", "VerifyBeforeGC", "G1MaxNewSizePercent")) {
            attempt(() -> bean.getVMOption(name));
        }
        var options = bean.getDiagnosticOptions();
        show(options.stream().allMatch(VMOption::isWriteable), options.stream().filter(o -> o.getName().equals(PERIODIC)).toList());
        for (String[] bad : new String[][] {{"MaxHeapSize", "1"}, {"NoSuchFlag", "1"}, {PERIODIC, "soon"}, {PERIODIC, null}}) {
            attempt(() -> { bean.setVMOption(bad[0], bad[1]); return "set"; });
        }
        for (String[] set : new String[][] {{"MaxHeapFreeRatio", "88"}, {"MinHeapFreeRatio", "99"}, {"HeapDumpPath", "a b"},
                {"HeapDumpOnOutOfMemoryError", "true"}, {"G1PeriodicGCSystemLoadThreshold", "1e6"}}) {
            attempt(() -> { bean.setVMOption(set[0], set[1]); return bean.getVMOption(set[0]); });
        }
        fails(() -> bean.dumpHeap("dump.txt", true));

        var collected = Management.listen(ManagementFactory.getGarbageCollectorMXBeans());
        bean.setVMOption(PERIODIC, "20");
        show(bean.getVMOption(PERIODIC));
        if (Boolean.parseBoolean(bean.getVMOption("UseG1GC").getValue())) {
            String cause;
            do cause = GarbageCollectionNotificationInfo.from((CompositeData) collected.take().getUserData()).getGcCause();
            while (!cause.contains("Periodic"));
            show(cause);
        }
        bean.setVMOption(PERIODIC, "0");
        show(bean.getVMOption(PERIODIC));
    }
}
