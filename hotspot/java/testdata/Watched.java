/** Keeps three items of ten, and then runs out of memory. */
public class Watched {
    static class Item {}

    static Item[] kept = new Item[3];

    static Item make() {
        return new Item();
    }

    public static void main(String[] args) {
        for (int i = 0; i < 10; i++) kept[i % 3] = make();
        try {
            Object[] chain = null;
            while (true) chain = new Object[] {chain, new byte[100_000]};
        } catch (OutOfMemoryError e) {
            System.out.println("caught");
        }
    }
}
