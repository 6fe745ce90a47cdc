import java.net.URI;
import java.net.http.*;
import java.util.*;

/** HttpClient and HttpURLConnection ask Jetty, in the same process. */
public class Browser {
    public static void main(String[] args) throws Exception {
        var server = Web.start();
        String site = "http://127.0.0.1:" + Web.port(server);
        var client = HttpClient.newBuilder().proxy(HttpClient.Builder.NO_PROXY).build();
        for (int round = 0; round < 10; round++) {
            var answers = new ArrayList<java.util.concurrent.CompletableFuture<HttpResponse<String>>>();
            for (int i = 0; i < 10; i++) {
                var request = HttpRequest.newBuilder(URI.create(site + "/items?name=gr%C3%BCn&items=" + round * i * 10)).build();
                answers.add(client.sendAsync(request, HttpResponse.BodyHandlers.ofString()));
            }
            System.out.println(answers.stream().map(answer -> answer.join().body().hashCode()).toList());
        }
        byte[] upload = new byte[2 << 20];
        Arrays.fill(upload, 12345, upload.length - 1, (byte) 5);
        var post = HttpRequest.newBuilder(URI.create(site + "/items")).POST(HttpRequest.BodyPublishers.ofByteArray(upload)).build();
        System.out.println(Arrays.equals(upload, client.send(post, HttpResponse.BodyHandlers.ofByteArray()).body()));
        System.out.println(client.send(HttpRequest.newBuilder(URI.create(site + "/absent")).build(), HttpResponse.BodyHandlers.discarding()).statusCode());
        System.out.println(new String(URI.create(site + "/items?name=old&items=2").toURL().openStream().readAllBytes()));
        server.stop();
    }
}
