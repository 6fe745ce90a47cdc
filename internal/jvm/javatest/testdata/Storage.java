import static java.nio.file.StandardOpenOption.*;

import java.io.*;
import java.nio.*;
import java.nio.channels.*;
import java.nio.file.*;
import java.nio.file.attribute.*;
import java.util.*;
import java.util.zip.*;

/** Works in the current directory, which is empty. */
public class Storage extends Check {
    static final byte[] DATA = new Random(1).ints(40_000, 0, 900).boxed().toList().toString().getBytes();

    static void streams() throws Exception {
        try (var out = new FileOutputStream("a")) { out.write(DATA); out.write(300); out.getFD().sync(); }
        try (var out = new FileOutputStream("a", true)) { out.write(DATA, 1, 2); fails(() -> out.write(DATA, -1, 2)); }
        var in = new FileInputStream("a");
        show(in.read(), in.skip(10), in.available(), Arrays.hashCode(in.readAllBytes()), in.read(), in.read(DATA, 0, 0));
        in.close();
        attempt(in::read);
        attempt(() -> new FileInputStream("missing"));
        attempt(() -> new FileInputStream("."));
        attempt(() -> new FileOutputStream("a/b"));
        try (var file = new RandomAccessFile("a", "rw")) {
            file.seek(100);
            file.writeLong(7);
            file.setLength(104);
            show(file.getFilePointer(), file.length(), file.read());
        }
        File dir = new File("d/e"), f = new File(dir, "f");
        show(dir.mkdirs(), f.createNewFile(), f.createNewFile(), f.setLastModified(1234567), f.lastModified(), f.isFile(), dir.list(), f.list());
        show(f.setExecutable(true), f.canExecute(), f.setReadOnly(), Files.getPosixFilePermissions(f.toPath()).contains(PosixFilePermission.OWNER_WRITE));
        show(dir.delete(), f.renameTo(new File("g")), f.exists(), new File("d/none/../x").getCanonicalPath(), dir.getTotalSpace() > 0);
    }

    static void paths() throws Exception {
        Path a = Path.of("a"), link = Files.createSymbolicLink(Path.of("link"), Path.of("d/e")), loop = Path.of("loop");
        Files.setLastModifiedTime(a, FileTime.fromMillis(1_000_000_123));
        Path copy = Files.copy(a, link.resolve("copy"), StandardCopyOption.COPY_ATTRIBUTES);
        show(Files.mismatch(a, copy), Files.getLastModifiedTime(copy), copy.toRealPath(), Files.readSymbolicLink(link), Files.getOwner(a), Files.getFileStore(a).type());
        Files.createSymbolicLink(loop, loop);
        attempt(() -> loop.toRealPath());
        attempt(() -> Files.createDirectory(a));
        attempt(() -> Files.size(Path.of("missing")));
        attempt(() -> Files.deleteIfExists(Path.of("d")));
        Files.move(Files.createLink(Path.of("hard"), a), Path.of("d/moved"));
        try (var all = Files.walk(Path.of("."))) { show(all.sorted().toList(), Files.getAttribute(a, "unix:nlink")); }
    }

    static void channels() throws Exception {
        try (var c = FileChannel.open(Path.of("c"), CREATE_NEW, READ, WRITE); var to = FileChannel.open(Path.of("to"), CREATE, WRITE)) {
            show(c.write(new ByteBuffer[] {ByteBuffer.wrap(DATA), ByteBuffer.allocateDirect(9)}), c.position(), c.read(ByteBuffer.allocate(1)));
            c.map(FileChannel.MapMode.READ_WRITE, 5000, 100).putInt(4, 42).limit(8);
            c.map(FileChannel.MapMode.READ_WRITE, 0, 100).load().force();
            var four = ByteBuffer.allocate(4);
            show(c.read(four, 5004), four.getInt(0), c.transferTo(10, 999, to), to.size(), c.truncate(5).size());
            try (var lock = c.lock()) { show(lock.isValid()); fails(c::tryLock); }
            c.force(true);
        }
        // A thread that waits in a read must hold up no collection, and can be interrupted.
        var pipe = Pipe.open();
        var reader = new Thread(() -> fails(() -> { while (true) show(pipe.source().read(ByteBuffer.allocate(9))); }));
        pipe.sink().write(ByteBuffer.allocate(3));
        show(pipe.source().read(ByteBuffer.allocate(9)));
        reader.start();
        churn();
        System.gc();
        reader.interrupt();
        reader.join();
    }

    static void zip() throws Exception {
        try (var out = new ZipOutputStream(new FileOutputStream("z.zip"))) {
            for (int level : new int[] {0, 1, 9}) {
                out.setLevel(level);
                out.putNextEntry(new ZipEntry("level" + level));
                out.write(DATA);
            }
        }
        try (var in = new ZipInputStream(new FileInputStream("z.zip")); var file = new ZipFile("z.zip")) {
            for (ZipEntry e; (e = in.getNextEntry()) != null; ) {
                show(e, Arrays.equals(in.readAllBytes(), DATA), Arrays.equals(file.getInputStream(e).readAllBytes(), DATA), e.getCrc());
            }
        }
        var deflater = new Deflater();
        var inflater = new Inflater();
        ByteBuffer packed = ByteBuffer.allocateDirect(DATA.length), unpacked = ByteBuffer.allocate(DATA.length);
        deflater.setDictionary(DATA, 0, 500);
        deflater.setInput(DATA);
        deflater.finish();
        deflater.deflate(packed);
        inflater.setInput(packed.putInt(0).flip());
        show(inflater.inflate(unpacked), inflater.needsDictionary(), inflater.getAdler());
        inflater.setDictionary(DATA, 0, 500);
        show(inflater.inflate(unpacked), inflater.finished(), inflater.getRemaining(), inflater.getAdler(), deflater.getAdler());
        attempt(() -> new InflaterInputStream(new ByteArrayInputStream(DATA)).read());
    }

    static void processes() throws Exception {
        var builder = new ProcessBuilder("sh", "-c", "cat; pwd; echo $WORD >&2; exit 7").directory(new File("d")).redirectErrorStream(true);
        builder.environment().put("WORD", "word");
        Process shell = builder.start(), cat = new ProcessBuilder("cat", "-u").start();
        try (var input = shell.getOutputStream()) { input.write(DATA, 0, 20); }
        show(new String(shell.getInputStream().readAllBytes()), shell.waitFor(), shell.toHandle().isAlive());
        cat.getOutputStream().write(5);
        cat.getOutputStream().flush();
        show(cat.getInputStream().read(), cat.info().commandLine(), cat.info().user(), cat.toHandle().parent().get().equals(ProcessHandle.current()));
        show(ProcessHandle.current().children().toList().equals(List.of(cat.toHandle())), cat.toHandle().destroy(), cat.waitFor());
        fails(() -> new ProcessBuilder("./missing").start());
    }

    static void watches() throws Exception {
        Path folder = Files.createDirectory(Path.of("watched"));
        try (var service = folder.getFileSystem().newWatchService()) {
            var key = folder.register(service, StandardWatchEventKinds.ENTRY_CREATE);
            Files.createFile(folder.resolve("new"));
            for (var event : service.take().pollEvents()) show(event.kind(), event.context());
            key.cancel();
        }
    }

    public static void main(String[] args) throws Exception {
        hidden = new File("").getCanonicalPath();
        streams();
        paths();
        channels();
        zip();
        processes();
        watches();
        show(TimeZone.getDefault().getID(), System.console(), System.in.read(), Files.size(Path.of(java.net.URI.create("jrt:/java.base/java/lang/Object.class"))));
    }
}
