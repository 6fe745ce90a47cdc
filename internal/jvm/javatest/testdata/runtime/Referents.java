import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.lang.reflect.Field;
import java.util.concurrent.Semaphore;

/** Reaches a referent by reflection, and finalizes only what has been constructed. */
@SuppressWarnings("deprecation")
public class Referents {
    static final Semaphore FINALIZED = new Semaphore(0);
    static volatile int unconstructed;

    final int number;

    Referents(int number) { this.number = number; }

    protected void finalize() {
        if (number == 0) unconstructed++;
        else FINALIZED.release();
    }

    static void allocate(String number) {
        try {
            new Referents(Integer.parseInt(number));
        } catch (NumberFormatException e) {
            System.out.println(e.getMessage());
        }
    }

    public static void main(String[] args) throws Exception {
        Field referent = Reference.class.getDeclaredField("referent");
        referent.setAccessible(true);
        Reference<String> reference = new WeakReference<>("first");
        System.out.println(referent.get(reference));
        referent.set(reference, "second");
        System.out.println(reference.get());

        allocate("none");
        for (int i = 0; i < 2; i++) {
            allocate("1");
            System.gc();
            FINALIZED.acquire();
        }
        System.out.println(unconstructed);
    }
}
