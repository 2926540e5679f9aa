// Runs long enough to be compiled, collects garbage, and takes the faults that the JVM uses for
// null checks and stack overflow.
public class Hot {
    static int length(String text) {
        try {
            return text.length();
        } catch (NullPointerException e) {
            return -1;
        }
    }

    static int bottomless(int depth) {
        return bottomless(depth + 1) + 1;
    }

    public static void main(String[] arguments) {
        long sum = 0;
        for (int i = 0; i < 300000; i++)
            sum += length(i % 50000 == 49999 ? null : Integer.toString(i));
        System.gc();
        try {
            bottomless(0);
        } catch (StackOverflowError e) {
            System.out.println("overflowed after " + sum);
        }
    }
}
