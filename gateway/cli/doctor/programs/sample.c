/* Behaves as its input says. It is valid in every standard of C and of C++. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MEBIBYTE 1048576L
#define HOARD_MEBIBYTES 100
#define TIMED_STEPS 100000000L

static volatile char *hoard[HOARD_MEBIBYTES];
static volatile unsigned long result;

static void take_memory(void)
{
    long piece, at;

    for (piece = 0; piece < HOARD_MEBIBYTES; piece++) {
        hoard[piece] = (char *)malloc(MEBIBYTE);
        if (!hoard[piece])
            abort();
        for (at = 0; at < MEBIBYTE; at += 1024)
            hoard[piece][at] = 1;
    }
}

/* Each step needs the one before, so that no compiler can do much better than another. */
static void work(void)
{
    unsigned long state = result + 1;
    long step;

    for (step = 0; step < TIMED_STEPS; step++)
        state = (state ^ (state >> 7)) * 1103515245UL;
    result = state;
}

int main(void)
{
    char mode[16];

    if (scanf("%15s", mode) != 1)
        return 1;
    if (strcmp(mode, "crash") == 0)
        abort();
    if (strcmp(mode, "fail") == 0)
        return 3;
    if (strcmp(mode, "hoard") == 0)
        take_memory();
    if (strcmp(mode, "work") == 0)
        work();
    if (strcmp(mode, "loop") == 0)
        for (;;)
            work();
    puts(strcmp(mode, "err") == 0 ? "wrong" : "right");
    return 0;
}
