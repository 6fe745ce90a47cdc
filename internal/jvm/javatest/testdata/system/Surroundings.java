import java.io.File;
import java.nio.file.*;

/** What the process sees of the folder, files and limits that it was started with, and what it passes on. */
public class Surroundings extends Check {
    static void run(String... command) {
        try {
            Process child = new ProcessBuilder(command).start();
            show(new String(child.getInputStream().readAllBytes()).split("\n"), child.waitFor());
        } catch (Exception e) {
            show(e.getClass(), e.getMessage().contains("denied"));
        }
    }

    public static void main(String[] args) throws Exception {
        show(Path.of(System.getProperty("user.dir")).getFileName(), Runtime.getRuntime().availableProcessors());
        run("ls", "/proc/self/fd");
        run("sh", "-c", "[ $(ulimit -Sn) = $(ulimit -Hn) ]");
        run("no-such-program");
        File file = Files.createFile(Path.of("plain")).toFile();
        run("plain");
        show(file.setLastModified(10_000_000_000_123L), file.lastModified(), Files.getLastModifiedTime(file.toPath()));
    }
}
