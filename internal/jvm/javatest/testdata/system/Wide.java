import java.io.*;
import java.lang.invoke.MethodHandles;
import java.util.*;

/** Usage: Wide N PART... Defines and uses classes with N fields, methods, interfaces or nest members. */
public class Wide {
    static class Builder {
        final ByteArrayOutputStream pool = new ByteArrayOutputStream(), rest = new ByteArrayOutputStream();
        final DataOutputStream constants = new DataOutputStream(pool), out = new DataOutputStream(rest);
        final Map<String, Integer> known = new HashMap<>();

        Builder(int flags, String name, String parent, List<String> interfaces) throws IOException {
            write(flags, type(name), type(parent), interfaces.size());
            for (String each : interfaces) write(type(each));
        }

        void write(int... shorts) throws IOException { for (int n : shorts) out.writeShort(n); }

        int text(String text) throws IOException {
            if (known.putIfAbsent(text, known.size() + 1) == null) {
                constants.write(1);
                constants.writeUTF(text);
            }
            return known.get(text);
        }

        int type(String name) throws IOException {
            int text = text(name);
            if (known.putIfAbsent(";" + name, known.size() + 1) == null) {
                constants.write(7);
                constants.writeShort(text);
            }
            return known.get(";" + name);
        }

        Builder members(int n, int flags, String descriptor) throws IOException {
            write(n);
            for (int i = 0; i < n; i++) write(flags, text("m" + i), text(descriptor), 0);
            return this;
        }

        Builder empty() throws IOException { return members(0, 0, "").members(0, 0, ""); }

        Class<?> define(String attribute, List<String> classes) throws Exception {
            boolean counted = attribute.equals("NestMembers");
            write(1, text(attribute));
            out.writeInt(2 * classes.size() + (counted ? 2 : 0));
            if (counted) write(classes.size());
            for (String each : classes) write(type(each));
            var file = new ByteArrayOutputStream();
            var header = new DataOutputStream(file);
            header.writeLong(0xCAFEBABE_0000_003DL);
            header.writeShort(known.size() + 1);
            pool.writeTo(file);
            rest.writeTo(file);
            return MethodHandles.lookup().ensureInitialized(MethodHandles.lookup().defineClass(file.toByteArray()));
        }

        Class<?> define() throws Exception { return define("Unknown", List.of()); }
    }

    static final String OBJECT = "java/lang/Object";
    static final int CLASS = 0x421, INTERFACE = 0x601, PUBLIC = 1, ABSTRACT = 0x401;

    static List<String> names(String prefix, int n) {
        var names = new ArrayList<String>();
        for (int i = 0; i < n; i++) names.add(prefix + i);
        return names;
    }

    static Object run(String part, int n) throws Exception {
        switch (part) {
            case "fields" -> {
                Class<?> c = new Builder(CLASS, "Fields", OBJECT, List.of()).members(n, PUBLIC, "I").members(0, 0, "").define();
                for (int i = 0; i < n; i += 4) MethodHandles.lookup().findVarHandle(c, "m" + i, int.class);
                return c.getDeclaredFields().length;
            }
            case "methods" -> {
                new Builder(CLASS, "Parent", OBJECT, List.of()).members(0, 0, "").members(n, ABSTRACT, "()V").define();
                return new Builder(CLASS, "Child", "Parent", List.of()).members(0, 0, "").members(n, ABSTRACT, "()V").define().getDeclaredMethods().length;
            }
            case "interfaces" -> {
                for (String name : names("Face", n)) new Builder(INTERFACE, name, OBJECT, List.of()).members(0, 0, "").members(1, ABSTRACT, "()V").define();
                return new Builder(CLASS, "Faces", OBJECT, names("Face", n)).empty().define().getInterfaces().length;
            }
            case "nest" -> {
                Class<?> host = new Builder(CLASS, "Host", OBJECT, List.of()).empty().define("NestMembers", names("Guest", n));
                for (String name : names("Guest", n)) new Builder(CLASS, name, OBJECT, List.of()).empty().define("NestHost", List.of("Host"));
                return host.getNestMembers().length;
            }
            default -> { // each level of diamonds doubles the paths to the top
                List<String> below = List.of();
                for (int level = 0; level < n; level++) {
                    List<String> pair = names("Level" + level + "_", 2);
                    for (String name : pair) new Builder(INTERFACE, name, OBJECT, below).empty().define();
                    below = pair;
                }
                try {
                    return MethodHandles.lookup().findStaticVarHandle(new Builder(CLASS, "Diamonds", OBJECT, below).empty().define(), "absent", int.class);
                } catch (NoSuchFieldException e) {
                    return "absent";
                }
            }
        }
    }

    public static void main(String[] args) throws Exception {
        for (int i = 1; i < args.length; i++) System.out.println(run(args[i], Integer.parseInt(args[0])));
    }
}
