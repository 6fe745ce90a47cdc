/** Allocates about 120 MB, keeps 9 MB alive, and talks meanwhile without ending its lines. */
public class Churn {
    static Object large;

    public static void main(String[] args) {
        byte[][] live = new byte[9000][];
        java.util.Random random = new java.util.Random(1);
        for (int i = 0; i < 110_000; i++) {
            byte[] array = new byte[1000];
            large = i % 40_000 == 39_999 ? new byte[3 << 20] : array;
            if (i % 3 == 0) live[random.nextInt(live.length)] = array;
            if (i % 5000 == 0) System.out.print("[main] step " + i);
            if (i == 70_000) System.gc();
        }
    }
}
