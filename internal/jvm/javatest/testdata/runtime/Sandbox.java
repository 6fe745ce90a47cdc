import java.io.*;
import java.security.*;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;

/** A security manager sees who is on the stack. */
@SuppressWarnings("removal")
public class Sandbox {
    public static String secret() { return System.getProperty("user.home"); }

    public static String vouched() { return AccessController.doPrivileged((PrivilegedAction<String>) Sandbox::secret); }

    public static void attempt(String what, Callable<?> action) {
        try {
            action.call();
            System.out.println(what + ": allowed");
        } catch (Exception e) {
            System.out.println(what + ": " + e);
        }
    }

    public static class Guest implements Runnable {
        public void run() {
            attempt("directly", Sandbox::secret);
            attempt("vouched for", Sandbox::vouched);
            attempt("by itself", () -> AccessController.doPrivileged((PrivilegedAction<String>) Sandbox::secret));
            attempt("a package", () -> Class.forName("sun.misc.Unsafe"));
            attempt("a thread", () -> inThread());
            context = AccessController.getContext();
        }
    }

    public static AccessControlContext context;

    public static String inThread() throws Exception {
        var task = new FutureTask<>(Sandbox::secret);
        new Thread(task).start();
        return task.get();
    }

    public static void main(String[] args) throws Exception {
        byte[] bytes = new FileInputStream(args[0] + "/Sandbox$Guest.class").readAllBytes();
        var guest = (Runnable) new ClassLoader() {
            Class<?> define() { return defineClass(null, bytes, 0, bytes.length, new ProtectionDomain(null, new Permissions())); }
        }.define().getConstructor().newInstance();
        Policy.setPolicy(new Policy() {
            public boolean implies(ProtectionDomain domain, Permission permission) { return true; }
        });
        System.setSecurityManager(new SecurityManager() {
            public void checkExit(int status) { throw new SecurityException(getClassContext()[1].getName()); }
        });
        attempt("the host", Sandbox::secret);
        guest.run();
        attempt("with the guest's context", () -> AccessController.doPrivileged((PrivilegedAction<String>) Sandbox::secret, context));
        attempt("exit", () -> { System.exit(3); return null; });
    }
}
