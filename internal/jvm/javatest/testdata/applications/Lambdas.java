import java.util.*;
import java.util.function.*;

/** Short, since it runs with a collection every few allocations. */
public class Lambdas {
    public static void main(String[] args) {
        var words = new ArrayList<>(List.of("survivor", "eden", "tenured"));
        words.sort(Comparator.comparing(String::length));
        long captured = words.size();
        UnaryOperator<String> label = word -> word + captured;
        words.replaceAll(label);
        System.out.println(words);
    }
}
