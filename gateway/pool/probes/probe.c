/* A probe: a program of known output, valid in every standard of C. */
#include <stdio.h>

int main(void)
{
    int c;
    long sum = 0;

    while ((c = getchar()) != EOF)
        sum += c;
    printf("%ld\n", sum);
    return 0;
}
