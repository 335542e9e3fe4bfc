public class Concatenation {
    static class Loud {
        final String text;

        Loud(String text) { this.text = text; }

        @Override public String toString() {
            System.out.println("toString of " + text);
            return text;
        }
    }

    static void show(String text) {
        System.out.println(text.chars().boxed().toList());
    }

    static void primitives(boolean z, byte b, char c, short s, int i, long j, float f, double d) {
        show(z + "," + b + c + s + " and " + i + j + f + d);
        for (String alone : new String[] {"" + z, "" + b, "" + c, "" + s, "" + i, "" + j, "" + f, "" + d})
            show(alone);
    }

    public static void main(String[] arguments) {
        primitives(true, (byte) -128, '\u20ac', Short.MIN_VALUE, Integer.MIN_VALUE, Long.MIN_VALUE,
                -Float.MIN_NORMAL, -Double.MIN_NORMAL);
        primitives(false, (byte) 0, '\0', (short) 0, 0, 0, Float.NaN, -0.0);
        String missing = null, empty = "", word = "word";
        Object nothing = null;
        Integer boxed = 5, noBox = null;
        char[] noChars = null;
        show(missing + nothing + boxed + noBox + noChars);
        show(new Loud("first") + "|" + new Loud(null) + new Loud("last"));
        show("\1" + word + "a\2b" + word + "\0\uffff\ud83d\ude00" + word + "\uffff" + word + "\ud83d");
        System.out.println((word + empty != word) + " " + ("" + word != word));
        System.out.println((empty + empty != "") + " " + (missing + empty != "null"));
    }
}
