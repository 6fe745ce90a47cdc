import java.lang.management.*;
import java.util.*;
import java.util.function.*;

/** The cache has its beans, and the code of unloaded classes is freed. */
public class CodeCache {
    public static class Guest implements IntUnaryOperator {
        static final StringBuilder TEXT = new StringBuilder();

        public int applyAsInt(int x) {
            TEXT.setLength(0);
            return TEXT.append(x).append("and").append((long) x).toString().hashCode() + new ArrayList<>(List.of(x, 1)).indexOf(1);
        }
    }

    static void host(byte[] bytes) throws Exception {
        Class<?> guest = new ClassLoader(null) {
            Class<?> define() { return defineClass(null, bytes, 0, bytes.length); }
        }.define();
        IntUnaryOperator f = (IntUnaryOperator) guest.getDeclaredConstructor().newInstance();
        for (int i = 0; i < 100; i++) f.applyAsInt(i);
    }

    public static void main(String[] args) throws Exception {
        MemoryPoolMXBean pool = ManagementFactory.getMemoryPoolMXBeans().stream().filter(p -> p.getName().equals("CodeCache")).findAny().get();
        System.out.println(pool.getName() + " " + pool.getType() + " " + pool.getUsage().getMax() + " " + Arrays.toString(pool.getMemoryManagerNames()));
        byte[] bytes = CodeCache.class.getResourceAsStream("CodeCache$Guest.class").readAllBytes();
        long before = pool.getUsage().getUsed();
        for (int i = 0; i < 200; i++) host(bytes);
        long most = pool.getUsage().getUsed();
        System.out.println("grew " + (most > before + 100_000));
        for (int i = 0; i < 500 && pool.getUsage().getUsed() > most - 50_000; i++) {
            System.gc();
            ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount();
            Thread.sleep(10);
        }
        System.out.println("freed " + (pool.getUsage().getUsed() <= most - 50_000 && pool.getPeakUsage().getUsed() >= most));
        CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
        System.out.println(compiler.getName().split(" ")[0] + " " + (compiler.getTotalCompilationTime() > 0));
    }
}
