import java.io.InputStream;

/** A class that was missing once stays missing for its user, unless the failure was no LinkageError. */
public class Resolution {
    public static class Late {}

    public static class Flaky {}

    public static class Client implements Runnable {
        public void run() {
            for (int i = 0; i < 2; i++) {
                try {
                    System.out.println(i == 0 ? new Late().getClass() : Late.class);
                } catch (LinkageError e) {
                    System.out.println(e + " from " + e.getCause() + " at " + e.getStackTrace()[0].getMethodName());
                }
                try {
                    System.out.println(Flaky.class);
                } catch (IllegalStateException e) {
                    System.out.println(e);
                }
            }
        }
    }

    static class Loader extends ClassLoader {
        final java.util.Set<String> asked = new java.util.HashSet<>();

        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!name.startsWith("Resolution$")) return super.loadClass(name, resolve);
            if (asked.add(name)) {
                if (name.endsWith("Late")) throw new ClassNotFoundException(name);
                if (name.endsWith("Flaky")) throw new IllegalStateException(name);
            }
            try (InputStream in = Resolution.class.getResourceAsStream(name + ".class")) {
                byte[] bytes = in.readAllBytes();
                return defineClass(name, bytes, 0, bytes.length);
            } catch (java.io.IOException e) {
                throw new ClassNotFoundException(name, e);
            }
        }
    }

    public static void main(String[] args) throws Exception {
        Loader loader = new Loader();
        Runnable client = (Runnable) loader.loadClass("Resolution$Client").getConstructor().newInstance();
        client.run();
        System.out.println(loader.loadClass("Resolution$Late"));
        System.gc();
        client.run();
    }
}
