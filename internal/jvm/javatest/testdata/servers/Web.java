import java.io.IOException;
import javax.servlet.http.*;
import org.eclipse.jetty.server.*;
import org.eclipse.jetty.servlet.*;

/** Jetty on the loopback interface. As a program it prints its port, and serves until its input ends. */
public class Web extends HttpServlet {
    @Override protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
        var page = new StringBuilder("[");
        for (int i = 0, n = Integer.parseInt(request.getParameter("items")); i < n; i++) {
            page.append(i == 0 ? "" : ",").append("{\"id\":").append(i).append(",\"name\":\"").append(request.getParameter("name")).append("\"}");
        }
        response.setContentType("application/json;charset=utf-8");
        response.getWriter().print(page.append("]"));
    }

    @Override protected void doPost(HttpServletRequest request, HttpServletResponse response) throws IOException {
        response.getOutputStream().write(request.getInputStream().readAllBytes());
    }

    static Server start() throws Exception {
        System.setProperty("org.eclipse.jetty.LEVEL", "WARN");
        System.setProperty("org.eclipse.jetty.util.log.announce", "false");
        var server = new Server();
        var connector = new ServerConnector(server);
        connector.setHost("127.0.0.1");
        server.addConnector(connector);
        var context = new ServletContextHandler();
        context.addServlet(new ServletHolder(new Web()), "/items");
        server.setHandler(context);
        server.start();
        return server;
    }

    static int port(Server server) { return ((ServerConnector) server.getConnectors()[0]).getLocalPort(); }

    public static void main(String[] args) throws Exception {
        Server server = start();
        System.out.println(port(server));
        System.in.read();
        server.stop();
    }
}
