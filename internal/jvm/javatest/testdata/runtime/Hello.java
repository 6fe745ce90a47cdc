/** Does as little as it can, to time the start. */
public class Hello {
    public static void main(String[] args) {
        System.out.println("Hello, world");
    }
}
