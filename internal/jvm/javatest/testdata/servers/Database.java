import org.h2.tools.*;

/** Usage: Database SCRIPT. Runs it through H2's server, on the loopback interface. */
public class Database {
    public static void main(String[] args) throws Exception {
        System.setProperty("h2.bindAddress", "127.0.0.1");
        var server = Server.createTcpServer("-tcpPort", "0", "-ifNotExists").start();
        RunScript.main("-script", args[0], "-showResults", "-url", "jdbc:h2:tcp://127.0.0.1:" + server.getPort() + "/mem:sales");
        server.stop();
    }
}
