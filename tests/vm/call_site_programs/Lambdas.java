import java.io.*;
import java.lang.invoke.SerializedLambda;
import java.lang.reflect.Modifier;
import java.util.*;
import java.util.concurrent.Callable;
import java.util.function.*;

public class Lambdas implements Serializable {
    interface Marker {}
    interface General { Object get(String key); }
    interface Specific { String get(String key); }
    interface Bridged extends General, Specific {}
    interface Widening { double apply(byte b, char c, int i, long j, float f); }
    interface Unboxing { String apply(Byte b, Character c, Integer i, Boolean z); }
    interface Stored extends Supplier<String>, Serializable {}

    interface Greeter {
        private String secret() { return "secret"; }
        static String shared() { return "shared"; }
        default Supplier<String> later() { return () -> secret() + "!"; }
        default Supplier<String> reference() { return this::secret; }
    }

    interface Reentrant {
        Reentrant FIRST = reentrant();
        int run();
        default void makesImplementersInitialiseThis() {}
    }

    private final String name;

    private Lambdas(String name) { this.name = name; }
    private String name() { return name; }

    static Reentrant reentrant() { return () -> 7; }
    static Runnable shared() { return () -> {}; }
    static float sum(short b, int c, long i, float j, double f) { return (float) (b + c + i + j + f); }
    static String list(int b, long c, double i, boolean z) { return b + " " + c + " " + i + " " + z; }
    @SuppressWarnings("unchecked") static <T> T erased(Object value) { return (T) value; }

    static void show(Callable<Object> action) {
        try {
            System.out.println(action.call());
        } catch (Exception e) {
            System.out.println(e + " in " + e.getStackTrace()[0].getMethodName());
        }
    }

    @SuppressWarnings("unchecked")
    static <T> T copy(T function) throws Exception {
        var replace = function.getClass().getDeclaredMethod("writeReplace");
        replace.setAccessible(true);
        System.out.println((SerializedLambda) replace.invoke(function));
        var bytes = new ByteArrayOutputStream();
        new ObjectOutputStream(bytes).writeObject(function);
        return (T) new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
    }

    Stored stored(long j, char c) { return () -> name + j + c; }

    static void captures() {
        boolean z = shared() != null; byte b = -1; long j = 1L << 40; double d = 0.5; int[] a = {4};
        Supplier<String> all = () -> z + " " + b + " " + j + " " + d + " " + a[0];
        show(all::get);
        Class<?> type = all.getClass();
        show(() -> type.getName().split("/")[0] + type.isSynthetic() + type.isHidden());
        show(() -> Modifier.toString(type.getModifiers()) + type.getNestHost());
        for (var field : type.getDeclaredFields())
            show(() -> field.getModifiers() + field.getName() + field.getType());
        show(() -> shared() == shared());
        show(() -> reentrant().run() + Reentrant.FIRST.run());
    }

    static void references() {
        Function<String, Lambdas> create = Lambdas::new;
        Function<Lambdas, String> unbound = Lambdas::name;
        show(() -> unbound.apply(create.apply("unbound")));
        show(create.apply("bound")::name);
        show(new ArrayList<>(List.of(1, 2))::toString);
        show(Greeter::shared);
        show(new Greeter() {}.later()::get);
        show(new Greeter() {}.reference()::get);
        show(() -> ((ToIntFunction<ArrayList<?>>) List::size).applyAsInt(new ArrayList<>()));
        LongSupplier wide = () -> 5;
        Runnable dropsResult = wide::getAsLong;
        dropsResult.run();
    }

    @SuppressWarnings({"unchecked", "rawtypes"})
    static void conversions() {
        show(() -> ((Widening) Lambdas::sum).apply((byte) -1, 'a', 3, 4, 0.5f));
        show(() -> ((Unboxing) Lambdas::list).apply((byte) -1, 'a', 3, true));
        show(() -> ((IntFunction<String>) Objects::toString).apply(3));
        show(() -> ((Function<String, Number>) String::length).apply("four"));
        show(() -> ((ToLongFunction<String>) Integer::valueOf).applyAsLong("12"));
        ToIntFunction<Object> toInt = Lambdas::<Integer>erased;
        Predicate<Object> toBoolean = Lambdas::<Boolean>erased;
        Function toBits = (Function<Integer, String>) Long::toBinaryString;
        Specific toText = Lambdas::erased;
        for (Object value : new Object[] {5, 2.5, true, "text", null}) {
            show(() -> toInt.applyAsInt(value));
            show(() -> toBoolean.test(value));
            show(() -> toBits.apply(value));
        }
        show(() -> toText.get("cast"));
    }

    static void flags() throws Exception {
        Object marked = (Runnable & Marker & Serializable) () -> {};
        show(() -> Arrays.toString(marked.getClass().getInterfaces()));
        Bridged bridged = key -> key + key;
        show(() -> ((General) bridged).get("a") + ((Specific) bridged).get("b"));
        show(copy(new Lambdas("kept").stored(-3, 'c'))::get);
        show(copy((Stored) Greeter::shared)::get);
        show(copy((Stored) String::new)::get);
    }

    public static void main(String[] arguments) throws Exception {
        captures();
        references();
        conversions();
        flags();
    }
}
