import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleDescriptor.Requires;
import java.lang.module.ModuleFinder;
import java.nio.file.FileSystems;
import java.util.*;

/** Prints the boot layer, and what must be the run's own even though the layer is archived. */
public class Layer {
    public static void main(String[] args) throws Exception {
        if (args.length > 0) { // the order depends on a seed
            for (int n = 9; n < 30; n++) System.out.print(Set.of(Arrays.copyOf("abcdefghijklmnopqrstuvwxyz0123456789".split(""), n)));
            return;
        }
        System.gc();
        ModuleLayer boot = ModuleLayer.boot();
        List<Module> modules = new ArrayList<>(boot.modules());
        modules.sort(Comparator.comparing(Module::getName));
        ModuleFinder system = ModuleFinder.ofSystem();
        for (Module m : modules) {
            ModuleDescriptor d = m.getDescriptor();
            StringBuilder line = new StringBuilder(m + " " + (m.getClassLoader() == null ? null : m.getClassLoader().getName()));
            for (Module other : modules) line.append(m.canRead(other) ? 'r' : '-');
            for (String pkg : new TreeSet<>(m.getPackages())) line.append(m.isOpen(pkg, Layer.class.getModule()) ? 'o' : m.isExported(pkg) ? 'e' : '-');
            for (Requires r : new TreeSet<>(d.requires())) line.append(r.modifiers().contains(Requires.Modifier.valueOf("TRANSITIVE")));
            System.out.println(line + " " + d.equals(system.find(m.getName()).get().descriptor()) + (m.getLayer() == boot));
        }
        ClassLoader app = ClassLoader.getSystemClassLoader();
        Object[] facts = {
            Object.class.getModule().getName() == "java.base", app.getName() == "app", boot.parents().get(0) == ModuleLayer.empty(),
            Object.class.getModule().getDescriptor().requires() == Set.<Requires>of(), app == Layer.class.getClassLoader(),
            app.getParent() == ClassLoader.getPlatformClassLoader(), app.isRegisteredAsParallelCapable(), Layer.class.desiredAssertionStatus(),
            Class.forName("java.sql.Date").getModule(), javax.tools.ToolProvider.getSystemJavaCompiler().name(),
            FileSystems.getFileSystem(java.net.URI.create("jrt:/")), ServiceLoader.load(java.util.spi.ToolProvider.class).stream().count(),
            app.getResource("java/lang/Object.class"), app.getResource("Layer.class"), Integer.valueOf(500) == Integer.valueOf(500),
            System.getProperty("mine"), System.getenv("MINE"), TimeZone.getDefault().getID(), Locale.getDefault(),
        };
        System.out.println(Arrays.toString(facts));
        try {
            String.class.getDeclaredField("value").setAccessible(true);
        } catch (RuntimeException e) {
            System.out.println(e.getClass());
        }
    }
}
