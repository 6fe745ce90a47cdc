import java.util.function.Supplier;

/** Runs from -Xbootclasspath/a. */
public class Appended {
    public static void main(String[] args) {
        Supplier<Object> loader = () -> Appended.class.getClassLoader();
        System.out.println(loader.get() + " " + Appended.class.getModule().isNamed() + " " + Appended.class.getResource("Appended.class"));
    }
}
