// A probe: see probe.c. It is built as Main.java.
import java.io.IOException;

public class Main {
    static int compute(int state) {
        int[] cells = new int[1 << 20];

        for (int i = 0; i < 24 * cells.length; i++) {
            state ^= state << 13;
            state ^= state >>> 17;
            state ^= state << 5;
            cells[i & (cells.length - 1)] += state;
        }
        return cells[state & (cells.length - 1)];
    }

    public static void main(String[] arguments) throws IOException {
        int first = System.in.read();
        int state = first == 'g' ? compute(first) : 0;
        StringBuilder text = new StringBuilder();
        long sum = 0;

        for (int i = 1; (first == 'g' || first == 'w') && i <= 2048 * 64; i++)
            text.append(i % 64 == 0 ? '\n' : state % 2 == 0 ? ' ' : '\t');
        for (int c = first; c != -1; c = System.in.read())
            sum += c;
        System.out.println(text.append(sum));
    }
}
