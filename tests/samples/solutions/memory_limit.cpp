// Fills a table of 128 MiB, twice what the problem allows.
#include <cstdio>
#include <vector>

int main()
{
    long long a = 0;
    long long b = 0;

    if (std::scanf("%lld %lld", &a, &b) != 2)
        return 1;

    std::vector<long long> table(16 << 20, a);

    std::printf("%lld\n", table[b & 0xffffff] + b);
}
