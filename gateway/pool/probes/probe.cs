// A probe: a program of known output.
using System;

public class Probe
{
    public static void Main()
    {
        var input = Console.OpenStandardInput();
        long sum = 0;

        for (int c = input.ReadByte(); c != -1; c = input.ReadByte())
            sum += c;
        Console.WriteLine(sum);
    }
}
