// Method.invoke, Constructor.newInstance, Field access, a proxy and look-ups by name.
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.function.IntUnaryOperator;

public class ReflectiveCalls {
    public static class Counter {
        public int value;

        public Counter(int value) {
            this.value = value;
        }

        public int add(int amount) {
            return value += amount;
        }

        public int flip(int mask) {
            return value ^= mask;
        }
    }

    static long run(int scale) throws ReflectiveOperationException {
        Constructor<Counter> constructor = Counter.class.getConstructor(int.class);
        Field field = Counter.class.getField("value");
        Method method = null;
        IntUnaryOperator proxy = (IntUnaryOperator) Proxy.newProxyInstance(
                Counter.class.getClassLoader(), new Class<?>[] {IntUnaryOperator.class},
                (self, called, arguments) -> (Integer) arguments[0] + called.getName().length());
        long checksum = 0;
        for (int i = 0; i < 2_000_000 * scale; i++) {
            if (i % 16 == 0) {
                method = Counter.class.getMethod(i % 32 == 0 ? "add" : "flip", int.class);
            }
            Counter counter = constructor.newInstance(i);
            field.setInt(counter, (Integer) method.invoke(counter, i >> 3) + 1);
            checksum = checksum * 31 + proxy.applyAsInt((Integer) field.get(counter));
        }
        return checksum;
    }

    public static void main(String[] args) throws Exception {
        int rounds = args.length > 0 ? Integer.parseInt(args[0]) : 5;
        int scale = args.length > 1 ? Integer.parseInt(args[1]) : 1;
        long checksum = 0;
        for (int round = 0; round < rounds; round++) {
            long start = System.nanoTime();
            long result = run(scale);
            System.err.println("round " + (System.nanoTime() - start));
            if (round > 0 && result != checksum) {
                throw new IllegalStateException("checksum changed from " + checksum + " to " + result);
            }
            checksum = result;
        }
        System.out.println("checksum " + checksum);
    }
}
