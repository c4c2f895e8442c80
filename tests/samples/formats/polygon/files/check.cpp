#include "testlib.h"

int main(int, char *arguments[])
{
    int got, wanted;

    if (std::fscanf(std::fopen(arguments[3], "r"), "%d", &wanted) != 1)
        quit(3, "FAIL");
    if (std::fscanf(std::fopen(arguments[2], "r"), "%d", &got) != 1)
        quit(2, "wrong output format");
    if (got == -wanted)
        quit(7, "points 15 the sign is wrong");
    quit(got != wanted, "compared");
}
