public class Preview {
    public static void main(String[] args) {
        System.out.println(switch ((Object) args.length) {
            case Integer i && i == 0 -> "none";
            default -> "some";
        });
    }
}
