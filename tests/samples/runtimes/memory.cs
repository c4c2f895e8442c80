// Keeps so many MiB alive, in large blocks or in small objects, and makes garbage meanwhile.
using System;

class Node
{
    public Node Next;
    public long A;
}

class Solution
{
    static byte[] Filled(int size)
    {
        var bytes = new byte[size];
        for (int at = 0; at < size; at += 4096)
            bytes[at] = 1;
        return bytes;
    }

    static object Make(bool small)
    {
        if (!small)
            return Filled(1 << 20);
        Node head = null;
        for (int i = 0; i < 1 << 15; i++)
            head = new Node { Next = head, A = i };
        return head;
    }

    static int Down(int levels) => levels == 0 ? 0 : Down(levels - 1) + 1;

    static void Main()
    {
        var words = Console.ReadLine().Split();
        int mib = int.Parse(words[1]);
        var kept = new object[mib];

        if (words[0] == "deep")
            Down(mib);
        else if (words[0] == "array")
            kept[0] = Filled(mib << 20);
        else
            for (int i = 0; i < 4 * mib; i++)
                kept[i % mib] = Make(words[0] == "objects");
        Console.WriteLine(kept.Length == mib ? "ok" : "");
    }
}
