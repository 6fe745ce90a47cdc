package app;

import java.lang.invoke.MethodHandles;
import java.nio.file.*;
import lib.*;

/** Prints what the class loader has made of classes from two jars. Its arguments may replace one. */
public class App {
    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            if (args[1].equals("late")) Class.forName("app.App$User");
            try {
                MethodHandles.lookup().defineClass(Files.readAllBytes(Path.of(args[0])));
                Class.forName("app.App$User");
            } catch (LinkageError e) {
                System.out.println(e.getClass());
            }
            return;
        }
        for (Class<?> c : new Class<?>[] {App.class, User.make().getClass(), Base.class, Class.forName("lib.Base$Versioned")}) {
            Package p = c.getPackage();
            System.out.println(c + " " + p.getImplementationVersion() + " " + p.isSealed() + " " + c.getProtectionDomain().getCodeSource()
                + (c.getProtectionDomain() == Base.class.getProtectionDomain()) + c.getSigners());
        }
        Thread chatter = new Thread(() -> { while (true) Thread.onSpinWait(); });
        chatter.setDaemon(true);
        chatter.start();
        System.exit(Base.answer());
    }

    static class Derived extends Base {}

    static class User {
        static Base make() { return new Derived(); }
    }
}
