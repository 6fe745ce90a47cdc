/** Prints the message of each kind of NullPointerException. */
public class Nulls {
    static Nulls shared;
    Nulls next;
    long count;
    int[] numbers;
    Nulls[][] grid = new Nulls[2][2];

    interface Body { void run() throws Throwable; }

    static Nulls none(String s, Object[] o, StringBuilder b, int i) { return null; }

    Nulls next() { return next; }

    static int parameter(long pad, String s) { return s.length(); }

    static int reassigned(String s) {
        s = s.isEmpty() ? null : s;
        return s.length();
    }

    long own() { return next.count; }

    public static void main(String[] args) {
        Nulls n = new Nulls(), loop = new Nulls();
        loop.next = loop;
        Body[] bodies = {
            () -> shared.count++,
            () -> n.next.count = 1,
            () -> n.numbers[0]++,
            () -> n.numbers[args.length > 0 ? 1 : 2] = 3,
            () -> System.out.println(n.numbers.length),
            () -> n.grid[1][args.length].next(),
            () -> n.next().next(),
            () -> none("", null, null, 0).toString(),
            () -> ((String) (Object) n.next).concat(args.length > 0 ? "a" : "b"),
            () -> (args.length > 0 ? n.next : shared).next(),
            () -> loop.next.next.next.next.next.next.numbers.clone(),
            () -> parameter(0, null),
            () -> reassigned(""),
            n::own,
            () -> { String s = null; s.trim(); },
            () -> { throw null; },
            () -> { synchronized (n.next) { n.count++; } },
            () -> { throw new NullPointerException(); },
            () -> System.arraycopy(null, 0, null, 0, 0),
            () -> { java.util.function.Function<String, String> f = String::trim; f.apply(null); },
        };
        for (Body body : bodies) {
            try {
                body.run();
            } catch (Throwable e) {
                System.out.println(e);
            }
        }
    }
}
