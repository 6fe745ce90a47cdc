import com.google.common.cache.*;
import java.util.*;

public class Caches {
    public static void main(String[] args) {
        CacheLoader<Integer, int[]> loader = CacheLoader.from(key -> new int[1000 + key % 7]);
        LoadingCache<Integer, int[]> weak = CacheBuilder.newBuilder().weakValues().build(loader);
        LoadingCache<Integer, int[]> soft = CacheBuilder.newBuilder().softValues().build(loader);
        var held = new ArrayList<int[]>();
        long total = 0;
        for (int key = 0; key < 30_000; key++) { // far more than the heap holds
            int[] value = weak.getUnchecked(key);
            if (key % 1000 == 0) held.add(value);
            total += value.length + soft.getUnchecked(key).length;
        }
        System.gc();
        System.out.println(total + " " + new TreeSet<>(weak.asMap().keySet()) + " " + held.size() + " " + soft.getIfPresent(0));
    }
}
