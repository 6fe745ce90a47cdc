/** Never leaves compiled code of its own accord. */
public class Endless {
    static int state = 1;

    public static void main(String[] args) throws Exception {
        new java.io.File("spinning").createNewFile();
        while (true) state = state * 31 + 7;
    }
}
