import java.io.InputStream;

/** Two loaders disagree about a class, which would let an object pass for another kind. */
public class Linkage {
    public static class Shared {}

    public static class Api {
        public static Shared make() { return new Shared(); }
    }

    public static class Client implements Runnable {
        public void run() {
            new Shared();
            Api.make();
        }
    }

    static class Loader extends ClassLoader {
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            return name.endsWith("Shared") || name.endsWith("Client") ? define(name) : super.loadClass(name, resolve);
        }

        Class<?> define(String name) throws ClassNotFoundException {
            try (InputStream in = Linkage.class.getResourceAsStream(name + ".class")) {
                byte[] bytes = in.readAllBytes();
                return defineClass(name, bytes, 0, bytes.length);
            } catch (java.io.IOException e) {
                throw new ClassNotFoundException(name, e);
            }
        }
    }

    static class Secret {
        static int value;
    }

    public static class Spy implements Runnable {
        public void run() { Secret.value++; }
    }

    static class Broken {
        static int value = Integer.parseInt("x");
    }

    interface Body { void run() throws Exception; }

    static void attempt(Body body) throws Exception {
        try {
            body.run();
            System.out.println("no error");
        } catch (LinkageError e) {
            System.out.println(e.getClass().getName());
        }
    }

    public static void main(String[] args) throws Exception {
        Api.make();
        Loader loader = new Loader();
        attempt(() -> ((Runnable) loader.loadClass("Linkage$Client").getConstructor().newInstance()).run());
        attempt(() -> ((Runnable) loader.define("Linkage$Spy").getConstructor().newInstance()).run());
        attempt(() -> loader.define("Linkage$Spy"));
        attempt(() -> Broken.value++);
        try {
            Broken.value++;
        } catch (NoClassDefFoundError e) {
            System.out.println(e + " from " + e.getCause());
        }
    }
}
