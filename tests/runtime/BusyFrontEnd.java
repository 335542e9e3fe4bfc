/** One thread allocates while another, below interpreted frames, has new classes parsed. */
public class BusyFrontEnd extends Thread {
    static volatile boolean isDone;

    @Override
    public void run() {
        while (!isDone) Check.garbage = new int[1];
    }

    public static void main(String[] names) throws ClassNotFoundException {
        new BusyFrontEnd().start();
        try {
            for (String name : names) {
                int[] onlyHere = {name.length()};
                Class.forName(name, false, null).getDeclaredMethods();
                System.out.println(onlyHere[0]);
            }
        } finally {
            isDone = true;
        }
    }
}
