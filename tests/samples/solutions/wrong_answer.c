/* Keeps the sum in 32 bits, which is too few for the last group. */
#include <stdio.h>

int main(void)
{
    long long a;
    long long b;

    if (scanf("%lld %lld", &a, &b) != 2)
        return 1;
    printf("%d\n", (int)(a + b));
    return 0;
}
