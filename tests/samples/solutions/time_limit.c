/* Adds by counting, which is too slow for the last group. */
#include <stdio.h>

int main(void)
{
    long long a;
    long long b;

    if (scanf("%lld %lld", &a, &b) != 2)
        return 1;

    volatile long long sum = a; /* or the compiler would replace the loop by an addition */
    long long step = b < 0 ? -1 : 1;

    for (; b != 0; b -= step)
        sum += step;
    printf("%lld\n", sum);
    return 0;
}
