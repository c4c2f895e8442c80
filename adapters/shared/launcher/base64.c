#include "adapters/shared/launcher/base64.h"

#include <string.h>

#include "adapters/shared/launcher/fail.h"

static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

void base64_encode(struct span from, FILE *to)
{
    uint8_t bytes[16384];
    unsigned bits = 0, bit_count = 0;

    while (from.length > 0) {
        size_t length = span_take(&from, bytes, sizeof bytes);

        for (size_t i = 0; i < length; i++) {
            bits = bits << 8 | bytes[i];
            for (bit_count += 8; bit_count >= 6; bit_count -= 6)
                putc_unlocked(digits[bits >> (bit_count - 6) & 63], to);
        }
    }
    if (bit_count > 0)
        putc_unlocked(digits[bits << (6 - bit_count) & 63], to);
}

void base64_decode(FILE *from, FILE *to)
{
    unsigned bits = 0, bit_count = 0;
    int8_t values[UINT8_MAX + 1];

    memset(values, -1, sizeof values);
    for (int8_t value = 0; digits[value]; value++)
        values[(uint8_t)digits[value]] = value;
    for (int character; (character = getc_unlocked(from)) != ' ';) {
        require(character != EOF && values[character] >= 0, "decode the plan");
        bits = bits << 6 | (unsigned)values[character];
        bit_count += 6;
        if (bit_count >= 8) {
            bit_count -= 8;
            putc_unlocked((uint8_t)(bits >> bit_count), to);
        }
    }
}
