#include "adapters/shared/launcher/chacha20.h"

#include <string.h>
#include <unistd.h>

#include "adapters/shared/launcher/fail.h"

#define CHACHA_WORDS 16
#define CHACHA_DOUBLE_ROUNDS 10

/* Places in the state. Words are little-endian, as is every machine that the launcher runs on. */
enum {
    CHACHA_KEY = 4,
    CHACHA_COUNTER = 12
};

static inline uint32_t rotate_left(uint32_t word, int bits)
{
    return word << bits | word >> (32 - bits);
}

static inline void quarter_round(uint32_t *x, int a, int b, int c, int d)
{
    x[a] += x[b];
    x[d] = rotate_left(x[d] ^ x[a], 16);
    x[c] += x[d];
    x[b] = rotate_left(x[b] ^ x[c], 12);
    x[a] += x[b];
    x[d] = rotate_left(x[d] ^ x[a], 8);
    x[c] += x[d];
    x[b] = rotate_left(x[b] ^ x[c], 7);
}

static void apply_block(uint32_t state[CHACHA_WORDS], uint32_t text[CHACHA_WORDS])
{
    uint32_t x[CHACHA_WORDS];

    memcpy(x, state, sizeof x);
    for (int round = 0; round < CHACHA_DOUBLE_ROUNDS; round++) {
        quarter_round(x, 0, 4, 8, 12);
        quarter_round(x, 1, 5, 9, 13);
        quarter_round(x, 2, 6, 10, 14);
        quarter_round(x, 3, 7, 11, 15);
        quarter_round(x, 0, 5, 10, 15);
        quarter_round(x, 1, 6, 11, 12);
        quarter_round(x, 2, 7, 8, 13);
        quarter_round(x, 3, 4, 9, 14);
    }
    for (int i = 0; i < CHACHA_WORDS; i++)
        text[i] ^= x[i] + state[i];
    state[CHACHA_COUNTER]++;
}

void chacha20_apply(struct span span, const uint8_t key[WIRE_KEY_BYTES])
{
    uint32_t state[CHACHA_WORDS] = {0x61707865, 0x3320646e, 0x79622d32, 0x6b206574};
    uint32_t text[256 * CHACHA_WORDS] = {0};

    memcpy(&state[CHACHA_KEY], key, WIRE_KEY_BYTES);
    while (span.length > 0) {
        off_t offset = span.offset;
        size_t length = span_take(&span, (uint8_t *)text, sizeof text);

        for (size_t word = 0; word * sizeof *text < length; word += CHACHA_WORDS)
            apply_block(state, &text[word]);
        require(pwrite(span.fd, text, length, offset) == (ssize_t)length, "write a file");
    }
}
