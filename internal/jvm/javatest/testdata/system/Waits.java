import static java.nio.file.StandardOpenOption.*;

import java.io.*;
import java.nio.ByteBuffer;
import java.nio.channels.*;
import java.nio.file.*;
import java.util.concurrent.*;

/** Channels that are interrupted or closed while they wait, and files that shrink while they are mapped. */
public class Waits extends Check {
    /** Starts something that waits, ends that, and shows how it ended. */
    static void ended(Effect waits, java.util.function.Function<Thread, Effect> how) throws Throwable {
        Thread waiter = new Thread(() -> fails(waits));
        waiter.start();
        do Thread.sleep(20); while (waiter.isAlive() && !inNative(waiter));
        how.apply(waiter).run();
        waiter.join();
    }

    static boolean inNative(Thread thread) {
        var stack = thread.getStackTrace();
        return stack.length > 0 && stack[0].isNativeMethod() && stack[0].getClassName().startsWith("sun.nio.ch.")
            && stack[0].getMethodName().matches("(read|write|poll|accept|receive|wait|transfer).*");
    }

    static void interrupted(Effect waits) throws Throwable { ended(waits, thread -> thread::interrupt); }

    static void closed(Closeable channel, Effect waits) throws Throwable { ended(waits, thread -> channel::close); }

    static ByteBuffer large() { return ByteBuffer.allocate(1 << 20); }

    static void flood(WritableByteChannel channel) throws IOException { while (true) channel.write(large()); }

    /** One call sends a whole file to a socket that blocks, however large. */
    static void transfers() throws Throwable {
        int size = 9 << 20;
        try (var server = ServerSocketChannel.open().bind(new java.net.InetSocketAddress(java.net.InetAddress.getLoopbackAddress(), 0));
                var out = SocketChannel.open(server.getLocalAddress()); var in = server.accept();
                var file = FileChannel.open(Path.of("sent"), CREATE, READ, WRITE)) {
            file.write(ByteBuffer.wrap(new byte[] {1, 2, 3}), size - 3);
            var received = new FutureTask<>(() -> Channels.newInputStream(in).readNBytes(size - 5)[size - 6]);
            new Thread(received).start();
            show(file.transferTo(5, Long.MAX_VALUE, out), received.get());
            out.configureBlocking(false);
            show(out.read(large()));
            out.configureBlocking(true);
            interrupted(() -> { while (true) file.transferTo(0, size, out); });
        }
    }

    static void pipes() throws Throwable {
        Pipe first = Pipe.open(), second = Pipe.open(), third = Pipe.open(), whole = Pipe.open();
        interrupted(() -> flood(first.sink()));
        closed(second.sink(), () -> { while (true) second.sink().write(new ByteBuffer[] {large(), large()}); });
        interrupted(() -> third.source().read(large()));
        var written = new FutureTask<>(() -> whole.sink().write(new ByteBuffer[] {ByteBuffer.allocate(3), large()}));
        new Thread(written).start();
        show(Channels.newInputStream(whole.source()).readNBytes((1 << 20) + 3).length, written.get());

        transfers();

        new ProcessBuilder("mkfifo", "fifo").start().waitFor();
        try (var fifo = new RandomAccessFile("fifo", "rw")) {
            interrupted(() -> flood(fifo.getChannel()));
        }
        java.lang.ref.Reference.reachabilityFence(new Pipe[] {first, second, third});
    }

    static int touch(ByteBuffer buffer, int at) {
        buffer.putLong(at, buffer.getLong(at) + 1);
        return buffer.get(at);
    }

    /** HotSpot may throw some time after the access. */
    static void faults(Effect access) {
        fails(() -> {
            access.run();
            Thread.sleep(1);
        });
    }

    /** Warms an access up, and then goes past the end of the file. The handler needs the loop's variables. */
    static void overrun(java.util.function.IntUnaryOperator access) {
        long turns = 0, faults = 0;
        for (int i = 0; i < 20_000; i++, turns += 3) {
            try {
                sink = access.applyAsInt((i & 1023) * 8 + i / 19_990 * 8192);
            } catch (InternalError e) {
                faults += turns - 3 * i + 1;
            }
        }
        show(faults);
    }

    static void truncated() throws Exception {
        try (var file = FileChannel.open(Path.of("mapped"), CREATE, READ, WRITE)) {
            var buffer = file.map(FileChannel.MapMode.READ_WRITE, 0, 1 << 20);
            for (int i = 0; i < 100_000; i++) touch(buffer, i % 1000 * 8); // often enough to be compiled
            file.truncate(8192);
            faults(() -> buffer.put(500_000, (byte) 1));
            faults(() -> sink = buffer.get(500_000));
            faults(() -> buffer.get(400_000, new byte[64]));
            faults(() -> { for (int at = 0; at <= 8192; at += 8) touch(buffer, at); });
            show(buffer.getLong(8));
            var ints = java.lang.invoke.MethodHandles.byteBufferViewVarHandle(int[].class, java.nio.ByteOrder.nativeOrder());
            overrun(buffer::get);
            overrun(at -> buffer.put(at, (byte) 7).limit());
            overrun(at -> buffer.putInt(at, at).limit());
            overrun(at -> (int) buffer.putDouble(at, at * 0.5).getDouble(at));
            overrun(at -> (int) ints.getAndAdd(buffer, at, 1));
        }
    }

    public static void main(String[] args) throws Throwable {
        pipes();
        if (args.length > 0) truncated();
    }
}
