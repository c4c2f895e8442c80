/* A probe: a program of known output, valid in every standard of C. It prints the sum of its input.
 * Before that, for a speed check, it computes and fills memory if the input starts with "g", and
 * writes much white space if it starts with "g" or "w". */
#include <stdio.h>

#define CELLS (1L << 20)

static unsigned cells[CELLS];

static unsigned compute(unsigned state)
{
    long i;

    for (i = 0; i < 24 * CELLS; i++) {
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
        cells[i % CELLS] += state;
    }
    return cells[state % CELLS];
}

int main(void)
{
    int first = getchar(), c, i;
    long sum = 0;
    unsigned state = first == 'g' ? compute((unsigned)first) : 0;

    for (i = 0; (first == 'g' || first == 'w') && i < 2048; i++)
        printf(state % 2 ? "%63s\n" : "%62s\t\n", "");
    for (c = first; c != EOF; c = getchar())
        sum += c;
    printf("%ld\n", sum);
    return 0;
}
