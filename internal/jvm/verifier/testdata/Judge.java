import java.io.*;

/** Reads class files, each after its length, and prints what defining and linking each throws. */
public class Judge extends ClassLoader {
    public static void main(String[] args) throws Exception {
        var in = new DataInputStream(new BufferedInputStream(System.in));
        var out = new StringBuilder();
        for (int n; (n = in.readInt()) >= 0; ) {
            out.append(new Judge().judge(in.readNBytes(n)).replace('\n', ' ')).append('\n');
        }
        System.out.print(out);
    }

    String judge(byte[] file) {
        try {
            Class.forName(defineClass(null, file, 0, file.length).getName(), true, this);
            return "ok";
        } catch (Throwable e) {
            return e.getClass().getSimpleName() + " " + String.valueOf(e.getMessage()).lines().findFirst().orElse("");
        }
    }
}
