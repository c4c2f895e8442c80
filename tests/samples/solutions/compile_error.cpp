// Never declares b.
#include <cstdio>

int main()
{
    long long a = 0;

    std::scanf("%lld %lld", &a, &b);
    std::printf("%lld\n", a + b);
}
