import java.io.*;
import java.nio.charset.StandardCharsets;
import org.graalvm.visualvm.lib.jfluid.heap.*;

/** Prints all that VisualVM finds in some dumps, as lines of tab-separated words. */
public class List {
    static final PrintWriter out = new PrintWriter(new BufferedWriter(new OutputStreamWriter(System.out, StandardCharsets.UTF_8)));

    static void line(String... words) { out.print(String.join("\t", words)); out.print('\n'); }

    static String id(Instance obj) { return obj == null ? "0" : Long.toString(obj.getInstanceId()); }

    static String id(JavaClass c) { return c == null ? "0" : Long.toString(c.getJavaClassId()); }

    static String value(String type, String text) { return type.startsWith("char") ? Integer.toString(text.charAt(0)) : text; }

    static void fields(java.util.List<FieldValue> values) {
        for (FieldValue v : values) {
            String type = v.getField().getType().getName();
            line("field", v.getField().getName(), type, value(type, v.getValue()));
        }
    }

    static void list(Heap heap) {
        line("heap");
        for (JavaClass c : heap.getAllClasses()) {
            line("class", id(c), c.getName(), id(c.getSuperClass()), id(c.getClassLoader()), Integer.toString(c.getInstancesCount()));
            fields(c.getStaticFieldValues());
        }
        for (var all = heap.getAllInstancesIterator(); all.hasNext(); ) {
            Instance obj = all.next();
            line("object", id(obj), id(obj.getJavaClass()), Boolean.toString(obj.isGCRoot() || obj.getNearestGCRootPointer() != null), Long.toString(obj.getSize()));
            if (obj instanceof ObjectArrayInstance array) {
                for (Instance element : array.getValues()) line("element", id(element));
            } else if (obj instanceof PrimitiveArrayInstance array) {
                for (String element : array.getValues()) line("element", value(obj.getJavaClass().getName(), element));
            } else {
                fields(obj.getFieldValues());
            }
        }
        for (GCRoot root : heap.getGCRoots()) {
            line("root", root.getKind(), id(root.getInstance()));
            if (root instanceof ThreadObjectGCRoot thread) {
                for (StackTraceElement frame : thread.getStackTrace()) line("frame", frame.toString());
            } else if (root instanceof JavaFrameGCRoot local && local.getFrameNumber() >= 0) {
                line("frame", local.getThreadGCRoot().getStackTrace()[local.getFrameNumber()].toString());
            }
        }
        heap.getBiggestObjectsByRetainedSize(1); // the dominators, which follow every reference
    }

    public static void main(String[] files) throws IOException {
        for (String file : files) list(HeapFactory.createHeap(new File(file)));
        out.flush();
    }
}
