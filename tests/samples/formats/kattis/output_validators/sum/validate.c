#include <stdio.h>
#include <string.h>

#include "codes.h"

int main(int count, char **arguments)
{
    char got[20], wanted[20];

    if (count != 5 || strcmp(arguments[4], "lenient") != 0 ||
        fscanf(fopen(arguments[2], "r"), "%19s", wanted) != 1)
        return 1;
    return scanf("%19s", got) == 1 && strcmp(got + strspn(got, "+"), wanted) == 0 ? RIGHT : WRONG;
}
