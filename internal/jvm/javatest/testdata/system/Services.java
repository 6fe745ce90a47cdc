import java.lang.management.*;
import java.nio.ByteBuffer;
import java.util.*;
import javax.management.*;

/** The bean for diagnostic commands, the program's own counters, and the log of classes. */
public class Services extends Check {
    static class Marker {}

    static void commands() throws Exception {
        var server = ManagementFactory.getPlatformMBeanServer();
        var name = new ObjectName("com.sun.management:type=DiagnosticCommand");
        var operations = new TreeMap<String, MBeanOperationInfo>();
        for (var operation : server.getMBeanInfo(name).getOperations()) operations.put(operation.getName(), operation);
        show(operations.containsKey("gcHeapDump"), operations.get("gcRun").getSignature().length, operations.get("threadPrint").getSignature().length);
        show(operations.get("vmSetFlag").getDescriptor().getFieldValue("dcmd.name"));
        String[] signature = {String[].class.getName()};
        sink = new Marker();
        show(server.invoke(name, "gcClassHistogram", new Object[] {new String[0]}, signature).toString().contains("Services$Marker"));
        show(server.invoke(name, "threadPrint", new Object[] {new String[] {"-l"}}, signature).toString().contains("Services.commands"));
        show(server.invoke(name, "gcRun", null, null));
        for (String bad : List.of("-nonsense", "\nGC.heap_dump stolen.hprof")) {
            fails(() -> server.invoke(name, "threadPrint", new Object[] {new String[] {bad}}, signature));
        }
        show(new java.io.File("stolen.hprof").exists());
    }

    static void counters() throws Exception {
        Class<?> type = Class.forName("jdk.internal.perf.Perf");
        Object perf = type.getMethod("getPerf").invoke(null);
        for (int pid : new int[] {0, (int) ProcessHandle.current().pid()}) {
            Object counters = Runtime.version().feature() == 17
                ? type.getMethod("attach", int.class, String.class).invoke(perf, pid, "r") : type.getMethod("attach", int.class).invoke(perf, pid);
            show(Integer.toHexString(((ByteBuffer) counters).getInt(0)));
        }
    }

    public static void main(String[] args) throws Exception {
        show(ManagementFactory.getGarbageCollectorMXBeans().stream().map(MemoryManagerMXBean::getName).toList());
        show(ManagementFactory.getClassLoadingMXBean().isVerbose());
        counters();
        if (ModuleLayer.boot().findModule("jdk.management").isPresent()) commands();
    }
}
