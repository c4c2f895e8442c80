// A probe: a program of known output. It uses the C++ library, so that a broken one shows.
#include <cstdio>
#include <vector>

int main()
{
    std::vector<int> input;
    long sum = 0;

    for (int c = std::getchar(); c != EOF; c = std::getchar())
        input.push_back(c);
    for (int c : input)
        sum += c;
    std::printf("%ld\n", sum);
}
