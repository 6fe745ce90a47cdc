import java.util.*;
import java.util.stream.*;

public class Language extends Check {
    sealed interface Shape permits Circle, Box { default String kind() { return "shape"; } }
    record Circle(double r) implements Shape { public String kind() { return "round " + Shape.super.kind(); } }
    record Box(long w, char tag, String name) implements Shape {}
    enum Colour { RED, GREEN { public String toString() { return "green"; } } }
    static class Broken { static int x = 1 / Integer.parseInt("0"); }
    static class Base { static { show("Base"); } String who() { return "base"; } Base() { show(who()); } }
    static class Derived extends Base { static { show("Derived"); } String name = "set"; String who() { return name; } }

    long wide;

    static void numbers() {
        int[] ints = {0, 1, -1, 7, 33, -65, Integer.MIN_VALUE, Integer.MAX_VALUE};
        for (int a : ints) for (int b : ints) {
            long x = (long) a << 29 ^ b, y = b;
            show(a + b, a - b, a * b, a << b, a >> b, a >>> b, x * y, x << b, x >> b, x >>> b, x < y, (byte) a, (short) a, (int) (char) a, (float) x);
            if (b != 0) show(a / b, a % b, x / y, x % y, Long.MIN_VALUE / y);
        }
        double[] reals = {0, -0.0, 1.5, -2.5, 1e30, -1e30, 3e9, Double.MIN_VALUE, Double.NaN, 1 / 0.0};
        for (double a : reals) for (double b : reals) {
            float f = (float) a, g = (float) b;
            show(a + b, a / b, a % b, f * g, f % g, -f, a < b, a >= b, f > g, f <= g, a != b, (int) a, (long) a, (int) f, (long) f, Math.min(a, b), Math.rint(a));
        }
        show(StrictMath.sin(1e22), StrictMath.log(3), StrictMath.pow(2.5, 7.1), Math.sqrt(2), Math.fma(0.1, 10, -1));
    }

    static int unwinding(int n) {
        try {
            try { if (n > 0) throw new IllegalStateException(); return n++; } finally { n += 10; }
        } catch (IllegalStateException e) { return n; } finally { show("finally", n); }
    }

    static int recurse(int n) { return recurse(n + 1) + 1; }

    /** Holds references in locals and on the operand stack, in slots that also hold numbers. */
    static String roots(int depth, String text) {
        if (depth % 2 == 0) { long number = 0x7f00_0000_1000L + depth; text += number % 7; } else { Object o = new int[] {depth}; churn(); text += ((int[]) o)[0]; }
        return depth == 0 ? text : new String("<") + roots(depth - 1, text).concat(new StringBuilder(">").append(depth).toString());
    }

    public static void main(String[] args) {
        numbers();
        show(unwinding(0), unwinding(1), roots(6, ""), new Derived().who());
        var self = new Language();
        long[] longs = {1, 2};
        int i = 0;
        show(self.wide++ + ++self.wide, longs[i++]++ + longs[i--]--, i + (i = 5) + i++ + i, longs);
        for (String s : List.of("Aa", "BB", "c")) show(switch (s) { case "Aa" -> 1; case "BB" -> 2; default -> 3; });
        for (Shape s : List.of(new Circle(2), new Box(3, '\u20ac', "box"))) show(s.toString().length(), s.kind(), s.hashCode(), s instanceof Box b ? b.w() : -1);
        show(Colour.values(), Colour.valueOf("RED"), new int[2][1][], "a" + 1 + 2L + 'c' + 1.5f + null, "lit" == new String("lit").intern());
        show(IntStream.range(0, 50).boxed().collect(Collectors.groupingBy(n -> n % 3, TreeMap::new, Collectors.summingInt(n -> n))));
        show(String.format("%08.3f %,d %S", Math.PI, 1234567, "x"), "a1b22".split("\\d+"), new java.math.BigInteger("7").pow(99));

        Object[] strings = new String[2];
        attempt(() -> strings[2]);
        attempt(() -> strings[0] = 1);
        attempt(() -> new int[-strings.length]);
        attempt(() -> 1L % (strings.length - 2));
        fails(() -> sink = (Runnable) (Object) strings);
        fails(() -> strings[0].hashCode());
        fails(() -> System.arraycopy(new Object[] {"a", 1}, 0, strings, 0, 2));
        fails(() -> System.arraycopy(longs, 1, longs, 0, 2));
        fails(() -> self.notify());
        fails(() -> recurse(0));
        fails(() -> sink = Broken.x);
        attempt(() -> Broken.x);
        attempt(() -> self.clone());
        show(strings, new Throwable().getStackTrace());
        Runtime.getRuntime().addShutdownHook(new Thread(() -> show("hook")));
        System.exit(3);
    }
}
