import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.concurrent.Callable;

/** Takes the methods that have shortcuts through their edges, twice, since a first call takes none. */
public class Intrinsics {
    static final String[] TEXTS = {"", "a", "ab", "abab", "b\u00ff", "a\u0100", "\u0100", null};
    static final int[] INDEXES = {Integer.MIN_VALUE, -1, 0, 1, 2, 4, 5, Integer.MAX_VALUE};
    static final StringBuilder LINE = new StringBuilder();

    static void show(Callable<Object> body) {
        try {
            LINE.append(body.call()).append(' ');
        } catch (Exception e) {
            LINE.append(e.getClass().getSimpleName()).append(' ');
        }
    }

    static void flush() {
        System.out.println(LINE);
        LINE.setLength(0);
    }

    static void strings(String s) {
        show(() -> s.length() + " " + new String(s.toCharArray()).hashCode() + Arrays.toString(s.getBytes("UTF-8")));
        for (String other : TEXTS) {
            show(() -> s.equals(other) + " " + s.equals(LINE));
            show(() -> s.compareTo(other) + " " + s.indexOf(other));
            show(() -> new StringBuilder(2).append(s).append(other).append('\u00e9').append('\u0101').append(s));
            for (int i : INDEXES) show(() -> s.startsWith(other, i));
        }
        for (int i : INDEXES) {
            show(() -> s.charAt(i));
            for (int c : new int[] {'a', 0xff, 0x100, 0x161, -1}) show(() -> s.indexOf(c, i) + " " + s.lastIndexOf(c, i));
        }
    }

    static void numbers(int i) {
        long l = (long) i << 20;
        show(() -> Integer.bitCount(i) + " " + Integer.numberOfLeadingZeros(i) + " " + Integer.numberOfTrailingZeros(i));
        show(() -> Long.bitCount(l) + " " + Long.numberOfLeadingZeros(l) + " " + Long.numberOfTrailingZeros(l));
        for (double d : new double[] {i / 2.0, -i / 4.0, i / 0.0, -0.0}) {
            show(() -> Math.sqrt(d) + " " + Math.floor(d) + " " + Math.ceil(d) + " " + Math.rint(d));
        }
        ByteBuffer buffer = ByteBuffer.allocateDirect(8).putLong(0x8182838485868788L).position(3).limit(5);
        show(() -> buffer.get(i));
        for (int k = 0; k < 3; k++) show(buffer::get);
        char[] chars = i == 0 ? null : new char[i & 3];
        show(() -> Arrays.equals(chars, new char[1]) + " " + Arrays.equals(chars, chars));
        show(() -> {
            Arrays.fill(chars, '\uff01');
            return new String(chars);
        });
    }

    public static void main(String[] args) {
        for (int round = 0; round < 2; round++) {
            for (String s : TEXTS) {
                strings(s);
                flush();
            }
            for (int i : INDEXES) {
                numbers(i);
                flush();
            }
        }
    }
}
