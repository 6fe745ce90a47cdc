import com.sun.management.HotSpotDiagnosticMXBean;
import java.io.File;
import java.lang.management.ManagementFactory;

/** Dump SHAPE COUNT FILE: prints the nanoseconds and bytes of a dump of all objects, and of a live one, twice. */
public class Dump {
    static final class Node { Node left, right; int key; }

    static final class Entry { Entry next; byte[] value; int key; }

    static Object root;

    static Node tree(int count) {
        if (count == 0) return null;
        Node node = new Node();
        node.key = count;
        node.left = tree(count / 2);
        node.right = tree(count - 1 - count / 2);
        return node;
    }

    static Entry[] table(int count) {
        Entry[] buckets = new Entry[count / 4 + 1];
        for (int key = 0; key < count; key++) {
            Entry entry = new Entry();
            entry.key = key;
            entry.value = new byte[104];
            entry.next = buckets[key / 4];
            buckets[key / 4] = entry;
        }
        return buckets;
    }

    public static void main(String[] args) throws Exception {
        int count = Integer.parseInt(args[1]);
        root = switch (args[0]) {
            case "tree" -> tree(count);
            case "table" -> table(count);
            default -> new long[count][8000];
        };
        System.gc();
        var bean = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        for (boolean live : new boolean[] {false, true, false, true}) {
            File file = new File(args[2]);
            long start = System.nanoTime();
            bean.dumpHeap(file.getPath(), live);
            System.out.println((System.nanoTime() - start) + " " + file.length());
            file.delete();
        }
    }
}
