import java.awt.Color;
import java.net.InetAddress;
import java.security.SecureRandom;
import java.util.logging.LogManager;
import java.util.prefs.Preferences;

/** Corners of the library that programs touch in passing. */
public class User {
    public static void main(String[] args) throws Exception {
        LogManager.getLogManager().reset();
        var node = Preferences.userRoot().node("a/b");
        node.putInt("answer", 42);
        node.sync();
        System.out.println(node.getInt("answer", 0) + " " + new java.io.File(".java/.userPrefs/a/b/prefs.xml").exists());
        var user = new com.sun.security.auth.module.UnixSystem();
        System.out.println(user.getUsername() + " " + user.getUid() + " " + user.getGid());
        System.out.println(Color.ORANGE.darker() + " " + new java.awt.Rectangle(2, 3).contains(1, 1));
        System.out.println(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}).getHostName());
        System.out.println(SecureRandom.getInstance("DRBG").nextInt(1) + SecureRandom.getInstance("SHA1PRNG").nextInt(1));
    }
}
