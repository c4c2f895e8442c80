// A probe: a program of known output. It is built as Main.java.
import java.io.IOException;

public class Main {
    public static void main(String[] arguments) throws IOException {
        long sum = 0;

        for (int c = System.in.read(); c != -1; c = System.in.read())
            sum += c;
        System.out.println(sum);
    }
}
