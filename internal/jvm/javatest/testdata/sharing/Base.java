package lib;

public class Base {
    public static int answer() { return "answer".equals("Answer") ? 4 : 3; }

    static class Versioned {}
}
