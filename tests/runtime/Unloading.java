import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.lang.reflect.InvocationTargetException;
import java.util.ArrayList;
import java.util.List;

/** Uses copies of a class by reflection, and lets them go in different ways. */
public class Unloading {
    public static class Plugin {
        static final int[] STATE = {40};
        public long total;

        public Plugin(long total) {
            this.total = total;
        }

        public double add(byte small, double large, String text) {
            System.gc();
            return total += STATE[0] + small + large + text.length();
        }

        public static void fail() {
            System.gc();
            throw new IllegalStateException(String.valueOf(STATE[0]));
        }
    }

    static class Loader extends ClassLoader {
        Class<?> copy() throws Exception {
            try (var file = Unloading.class.getResourceAsStream("Unloading$Plugin.class")) {
                byte[] bytes = file.readAllBytes();
                return defineClass(null, bytes, 0, bytes.length);
            }
        }
    }

    /** Adds an instance, an array and an exception to `holders`, which each keep one copy loaded. */
    static List<WeakReference<Class<?>>> use(List<Object> holders) throws Exception {
        Class<?> first = new Loader().copy(), second = new Loader().copy(), third = new Loader().copy();
        Object plugin = first.getConstructor(long.class).newInstance(1);
        var add = first.getMethod("add", byte.class, double.class, String.class);
        Check.that(add.invoke(plugin, (byte) 2, 3f, "four").equals(50.0), "arguments are widened");
        Check.that(first.getField("total").getLong(plugin) == 50, "the field is read");
        holders.add(plugin);
        holders.add(Array.newInstance(second, 0, 0));
        try {
            third.getMethod("fail").invoke(null);
        } catch (InvocationTargetException e) {
            Check.that(e.getCause().getMessage().equals("40"), "the statics are kept");
            holders.add(e.getCause());
        }
        return List.of(new WeakReference<>(first), new WeakReference<>(second), new WeakReference<>(third));
    }

    public static void main(String[] arguments) throws Exception {
        var bean = ManagementFactory.getClassLoadingMXBean();
        for (int round = 0; round < 3; round++) {
            List<Object> holders = new ArrayList<>();
            var copies = use(holders);
            long before = bean.getUnloadedClassCount();
            for (int i = 0; i < copies.size(); i++) {
                System.gc();
                Check.that(!copies.get(i).refersTo(null), "a class that is in use stays");
                holders.set(i, null);
                Check.that(Check.dies(copies.get(i)), "and then it goes");
            }
            Check.that(bean.getUnloadedClassCount() >= before + 3, "the bean counts it");
            System.out.println(copies.size() + " unloaded");
        }
    }
}
