/** Runs out of memory twice, and goes on. */
public class Greedy {
    Greedy next;
    long[] load = new long[1000];

    static void fill() {
        for (Greedy list = null; ; ) {
            Greedy head = new Greedy();
            head.next = list;
            list = head;
        }
    }

    public static void main(String[] args) {
        try { throw new OutOfMemoryError("its own"); } catch (OutOfMemoryError e) { System.out.println("thrown"); }
        for (int i = 0; i < 2; i++) {
            try { fill(); } catch (OutOfMemoryError e) { System.out.println("caught"); }
        }
    }
}
