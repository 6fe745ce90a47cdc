import static java.net.StandardSocketOptions.*;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.*;
import java.net.*;
import java.nio.ByteBuffer;
import java.nio.channels.*;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;
import jdk.net.ExtendedSocketOptions;

/** Every kind of socket. Each end is this program's own, on the loopback interface. */
public class Sockets extends Waits {
    static final InetSocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

    static ByteBuffer bytes(String text) { return UTF_8.encode(text); }

    static String text(ByteBuffer filled) { return UTF_8.decode(filled.flip()).toString(); }

    static <T> Future<T> meanwhile(Callable<T> work) {
        var task = new FutureTask<>(work);
        new Thread(task).start();
        return task;
    }

    static void streams(InetAddress host) throws Throwable {
        try (var server = new ServerSocket(0, 5, host); var client = new Socket(host, server.getLocalPort()); var served = server.accept()) {
            show(served.getInetAddress(), served.getPort() == client.getLocalPort(), client.getLocalAddress());
            byte[] much = new byte[6 << 20];
            Arrays.fill(much, 1 << 20, much.length - 1, (byte) 7);
            var received = meanwhile(() -> served.getInputStream().readAllBytes());
            client.getOutputStream().write(much);
            client.shutdownOutput();
            show(Arrays.equals(received.get(), much));
            client.setSoTimeout(20);
            attempt(() -> client.getInputStream().read());
            client.setSoTimeout(0);
            client.setOOBInline(true);
            served.sendUrgentData(9);
            show(client.getInputStream().read(), client.getInputStream().available());
            served.setSoLinger(true, 0);
            served.close();
            attempt(() -> client.getInputStream().read());
            attempt(() -> new ServerSocket(server.getLocalPort(), 5, host));
            closed(server, server::accept);
        }
        try (var deaf = new Socket()) {
            deaf.bind(new InetSocketAddress(host, 0));
            attempt(() -> new Socket(host, deaf.getLocalPort()));
            attempt(() -> SocketChannel.open(deaf.getLocalSocketAddress()));
        }
    }

    static void options() throws IOException {
        try (var tcp = SocketChannel.open(); var udp = DatagramChannel.open(StandardProtocolFamily.INET)) {
            show(tcp.getOption(SO_LINGER), tcp.setOption(SO_LINGER, 3).getOption(SO_LINGER), tcp.setOption(SO_RCVBUF, 20_000).getOption(SO_RCVBUF));
            show(tcp.getOption(TCP_NODELAY), tcp.setOption(TCP_NODELAY, true).getOption(TCP_NODELAY), tcp.setOption(IP_TOS, 8).getOption(IP_TOS));
            show(tcp.setOption(ExtendedSocketOptions.TCP_KEEPCOUNT, 4).getOption(ExtendedSocketOptions.TCP_KEEPCOUNT));
            fails(() -> tcp.setOption(ExtendedSocketOptions.TCP_KEEPIDLE, -1));
            var loopback = NetworkInterface.getByInetAddress(ANY_PORT.getAddress());
            show(udp.setOption(IP_MULTICAST_IF, loopback).getOption(IP_MULTICAST_IF), udp.setOption(IP_MULTICAST_TTL, 0).getOption(IP_MULTICAST_TTL));
            show(new TreeSet<>(tcp.supportedOptions().stream().map(SocketOption::name).toList()));
        }
    }

    static void waits() throws Throwable {
        try (var server = ServerSocketChannel.open().bind(ANY_PORT)) {
            SocketChannel[] all = new SocketChannel[4];
            for (int i = 0; i < all.length; i++) all[i] = SocketChannel.open(server.getLocalAddress());
            interrupted(() -> flood(all[0]));
            closed(all[1], () -> all[1].read(large()));
            Files.write(Path.of("sent"), new byte[1 << 20]);
            var file = FileChannel.open(Path.of("sent"));
            interrupted(() -> { while (true) file.transferTo(0, 1 << 20, all[2]); });
            interrupted(() -> all[3].read(large()));
            interrupted(() -> { while (true) server.accept(); });
        }
    }

    static void selectors() throws Throwable {
        try (var selector = Selector.open(); var server = ServerSocketChannel.open().bind(ANY_PORT); var client = SocketChannel.open()) {
            server.configureBlocking(false).register(selector, SelectionKey.OP_ACCEPT);
            show(server.accept(), selector.selectNow(), selector.select(10));
            ended(selector::select, thread -> selector::wakeup);
            client.configureBlocking(false);
            client.connect(server.getLocalAddress());
            show(selector.select());
            var served = server.accept();
            while (!client.finishConnect()) Thread.yield();
            SelectionKey key = client.register(selector, SelectionKey.OP_READ);
            show(client.read(large()));
            selector.selectedKeys().clear();
            ended(selector::select, thread -> () -> served.write(new ByteBuffer[] {bytes("one "), bytes("two")}));
            ByteBuffer[] parts = {ByteBuffer.allocate(2), large()};
            show(key.isReadable(), client.read(parts), text(parts[0]), text(parts[1]));
            while (client.write(large()) > 0) continue; // until it is full
            served.close();
        }
    }

    static void datagrams() throws Throwable {
        try (var a = DatagramChannel.open().bind(ANY_PORT); var b = DatagramChannel.open().bind(ANY_PORT); var old = new DatagramSocket(ANY_PORT)) {
            ByteBuffer three = ByteBuffer.allocate(3), room = ByteBuffer.allocate(9);
            show(a.send(bytes("hello"), b.getLocalAddress()), a.send(bytes(""), b.getLocalAddress()));
            show(b.receive(three).equals(a.getLocalAddress()), text(three), b.receive(room) != null, room.position());
            old.setSoTimeout(10);
            attempt(() -> { old.receive(new DatagramPacket(new byte[1], 1)); return null; });
            old.connect(a.getLocalAddress()); // so it is deaf to b
            b.connect(old.getLocalSocketAddress()).write(bytes("lost"));
            fails(() -> b.read(room));
            old.send(new DatagramPacket(new byte[] {'x'}, 1));
            show(a.receive(room).equals(old.getLocalSocketAddress()), text(room), b.disconnect().isConnected());
            closed(a, () -> a.receive(large()));
        }
    }

    static void unix() throws Exception {
        var address = UnixDomainSocketAddress.of("@socket");
        attempt(() -> SocketChannel.open(address));
        try (var server = ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(address); var client = SocketChannel.open(address); var served = server.accept()) {
            var room = ByteBuffer.allocate(9);
            show(client.write(bytes("local")), served.read(room), text(room), served.getRemoteAddress(), Files.exists(address.getPath()));
            show(client.getOption(ExtendedSocketOptions.SO_PEERCRED).user().equals(Files.getOwner(address.getPath())));
        }
        attempt(() -> ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(UnixDomainSocketAddress.of("x".repeat(200))));
    }

    static void asynchronous() throws Exception {
        try (var server = AsynchronousServerSocketChannel.open().bind(ANY_PORT); var client = AsynchronousSocketChannel.open()) {
            var accepted = server.accept();
            client.connect(server.getLocalAddress()).get();
            var room = ByteBuffer.allocate(9);
            var read = accepted.get().read(room);
            show(client.write(bytes("later")).get(), read.get(), text(room));
        }
    }

    public static void main(String[] args) throws Throwable {
        var loopback = NetworkInterface.getByName("lo");
        show(loopback, loopback.isUp(), loopback.isLoopback(), loopback.getMTU(), loopback.getHardwareAddress(), loopback.getInterfaceAddresses());
        show(NetworkInterface.networkInterfaces().anyMatch(loopback::equals), NetworkInterface.getByIndex(loopback.getIndex()), NetworkInterface.getByName("absent"));
        show(InetAddress.getByName("localhost"), System.inheritedChannel());
        for (InetAddress host : Collections.list(loopback.getInetAddresses())) {
            if (host.isLoopbackAddress()) streams(InetAddress.getByAddress(host.getAddress()));
        }
        options();
        waits();
        selectors();
        datagrams();
        unix();
        asynchronous();
    }
}
