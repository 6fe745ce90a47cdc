/** Takes uncontended locks. They change at each turn, so that no compiler merges them. */
public class Locks {
    static final Locks[] ALL = {new Locks(), new Locks(), new Locks(), new Locks()};
    int count;

    synchronized void add() { count++; }

    public static void main(String[] args) {
        for (int i = Integer.parseInt(args[0]); i > 0; i--) ALL[i * 7 >> 1 & 3].add();
        System.out.println(ALL[0].count);
    }
}
