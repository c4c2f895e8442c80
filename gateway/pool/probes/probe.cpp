// A probe: see probe.c. It uses the C++ library, so that a broken one shows.
#include <cstdio>
#include <vector>

static unsigned compute(unsigned state)
{
    const long count = 1L << 20;
    std::vector<unsigned> memory(count);
    unsigned *cells = &memory[0];

    for (long i = 0; i < 24 * count; i++) {
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
        cells[i % count] += state;
    }
    return cells[state % count];
}

int main()
{
    int first = std::getchar();
    unsigned state = first == 'g' ? compute(first) : 0;
    long sum = 0;

    for (int i = 0; (first == 'g' || first == 'w') && i < 2048; i++)
        std::printf(state % 2 ? "%63s\n" : "%62s\t\n", "");
    for (int c = first; c != EOF; c = std::getchar())
        sum += c;
    std::printf("%ld\n", sum);
}
