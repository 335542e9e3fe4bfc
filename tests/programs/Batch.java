/** Runs several programs in one JVM, with a form feed after the output of each. */
public class Batch {
    public static void main(String[] names) throws Exception {
        for (String name : names) {
            try {
                Class.forName(name).getMethod("main", String[].class).invoke(null, (Object) new String[0]);
            } catch (ReflectiveOperationException failure) {
                failure.printStackTrace(System.out);
            }
            System.out.print('\f');
        }
        System.out.flush();
    }
}
