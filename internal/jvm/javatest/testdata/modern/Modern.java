import java.lang.foreign.*;
import java.lang.reflect.AccessFlag;
import java.util.*;
import java.util.concurrent.CountDownLatch;

/** What the language and the library have gained since 17, as far as the VM has a part in it. */
class Modern extends Check {
    sealed interface Shape {}
    record Circle(int radius) implements Shape {}
    record Pair(Shape first, Shape second) implements Shape {}
    enum Empty implements Shape { NOTHING }

    static String describe(Shape shape) {
        return switch (shape) {
            case Circle(int radius) when radius > 1 -> "large";
            case Circle circle -> circle.toString();
            case Pair(var first, var second) -> describe(first) + " and " + describe(second);
            case Empty.NOTHING -> "nothing";
        };
    }

    static void walk(int depth) {
        if (depth > 0) {
            walk(depth - 1);
            return;
        }
        var walker = StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE);
        List<StackWalker.StackFrame> frames = walker.walk(all -> all.toList());
        var last = frames.getLast();
        show(frames.size(), walker.getCallerClass(), frames.getFirst(), last.getMethodName(), last.getMethodType(), last.getDeclaringClass());
    }

    /** The memory must not be freed under the reader, which must be stopped by an exception. */
    static void closeWhileReading() throws Exception {
        Arena arena = Arena.ofShared();
        MemorySegment segment = arena.allocate(1 << 20);
        var reading = new CountDownLatch(1);
        Thread reader = Thread.ofPlatform().start(() -> fails(() -> {
            for (;; reading.countDown()) sink = segment.get(ValueLayout.JAVA_INT, 4096);
        }));
        reading.await();
        while (arena.scope().isAlive()) {
            try {
                arena.close();
            } catch (IllegalStateException inUse) {
                Thread.yield();
            }
        }
        reader.join();
    }

    void main() throws Exception {
        show(describe(new Pair(new Circle(1), new Pair(new Circle(2), Empty.NOTHING))));
        show(Circle.class.accessFlags(), int[].class.getModifiers(), int.class.isPrimitive(), Shape.class.isInterface(), Circle[].class.accessFlags().contains(AccessFlag.FINAL));
        show(Thread.currentThread().threadId(), System.getProperty("java.class.version"), System.getProperty("java.vm.specification.version"));
        walk(100);
        closeWhileReading();
    }
}
