import java.nio.ByteBuffer;

/** Reads pairs of doubles, and writes what each native function makes of them. */
public class Oracle {
    public static void main(String[] args) throws Exception {
        var in = ByteBuffer.wrap(System.in.readAllBytes()).asDoubleBuffer();
        var bytes = ByteBuffer.allocate(in.remaining() / 2 * 15 * Double.BYTES);
        var out = bytes.asDoubleBuffer();
        while (in.hasRemaining()) {
            double x = in.get(), y = in.get();
            out.put(new double[] {
                StrictMath.sin(x), StrictMath.cos(x), StrictMath.tan(x),
                StrictMath.asin(x), StrictMath.acos(x), StrictMath.atan(x),
                StrictMath.sinh(x), StrictMath.cosh(x), StrictMath.tanh(x),
                StrictMath.log(x), StrictMath.log10(x), StrictMath.log1p(x), StrictMath.expm1(x),
                StrictMath.atan2(x, y), StrictMath.IEEEremainder(x, y),
            });
        }
        System.out.write(bytes.array());
        System.out.flush();
    }
}
