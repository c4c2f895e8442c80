// Keeps so many MiB alive, in large blocks or in small objects, and makes garbage meanwhile.
import java.util.Scanner;

public class Main {
    static class Node {
        Node next;
        long a, b;
    }

    static Object make(boolean small) {
        if (!small)
            return new byte[1 << 20];
        Node head = null;
        for (int i = 0; i < 1 << 15; i++) {
            Node node = new Node();
            node.next = head;
            head = node;
        }
        return head;
    }

    static int down(int levels) {
        return levels == 0 ? 0 : down(levels - 1) + 1;
    }

    public static void main(String[] args) {
        Scanner in = new Scanner(System.in);
        String how = in.next();
        int mib = in.nextInt();
        Object[] kept = new Object[mib];

        if (how.equals("deep"))
            down(mib);
        else if (how.equals("array"))
            kept[0] = new byte[mib << 20];
        else
            for (int i = 0; i < 4 * mib; i++)
                kept[i % mib] = make(how.equals("objects"));
        System.out.println(kept.length == mib ? "ok" : "");
    }
}
