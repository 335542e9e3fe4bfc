import java.lang.reflect.Method;

/** Arguments: how often to call each shape, and their names. Prints a line of results for each. */
public class Extremes {
    public static void main(String[] arguments) throws Exception {
        for (int i = 1; i < arguments.length; i++) {
            Method run = Class.forName(arguments[i]).getMethod("run", int.class);
            for (int round = Integer.parseInt(arguments[0]); round > 0; round--) run.invoke(null, round & 7);
            StringBuilder line = new StringBuilder(arguments[i]);
            for (int input = 0; input < 9; input++) line.append(' ').append(run.invoke(null, input));
            System.out.println(line);
        }
    }
}
