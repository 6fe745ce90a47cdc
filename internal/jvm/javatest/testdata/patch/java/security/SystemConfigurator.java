package java.security;

/** Has the library and the native that Red Hat adds to the JDK. */
public class SystemConfigurator {
    private static native boolean getSystemFIPSEnabled();

    public static void main(String[] args) {
        System.loadLibrary("systemconf");
        Class<?> self = SystemConfigurator.class;
        System.out.println(self.getModule().getName() + " " + self.getClassLoader() + " " + getSystemFIPSEnabled());
    }
}
