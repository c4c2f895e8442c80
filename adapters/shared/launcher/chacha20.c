#include "adapters/shared/launcher/chacha20.h"

#include <string.h>
#include <unistd.h>

#include "adapters/shared/launcher/fail.h"

#define CHACHA_WORDS 16
#define CHACHA_DOUBLE_ROUNDS 10
#define CHACHA_LANES 8

#if defined(__x86_64__) && defined(__GLIBC__) && __GNUC__ >= 6
#define WITH_WIDEST_VECTORS __attribute__((target_clones("avx2", "default")))
#else
#define WITH_WIDEST_VECTORS
#endif

/* One word of each of several blocks, which are worked out side by side. */
typedef uint32_t chacha_lanes __attribute__((vector_size(CHACHA_LANES * sizeof(uint32_t))));

/* Places in the state. Words are little-endian, as is every machine that the launcher runs on. */
enum {
    CHACHA_KEY = 4,
    CHACHA_COUNTER = 12
};

/* A macro, since how a vector is passed depends on the processor. */
#define ROTATE_LEFT(word, bits) ((word) << (bits) | (word) >> (32 - (bits)))

__attribute__((always_inline)) static inline void quarter_round(chacha_lanes *x, int a, int b,
                                                                int c, int d)
{
    x[a] += x[b];
    x[d] = ROTATE_LEFT(x[d] ^ x[a], 16);
    x[c] += x[d];
    x[b] = ROTATE_LEFT(x[b] ^ x[c], 12);
    x[a] += x[b];
    x[d] = ROTATE_LEFT(x[d] ^ x[a], 8);
    x[c] += x[d];
    x[b] = ROTATE_LEFT(x[b] ^ x[c], 7);
}

WITH_WIDEST_VECTORS static void apply_blocks(chacha_lanes state[CHACHA_WORDS], uint32_t *text)
{
    chacha_lanes x[CHACHA_WORDS];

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
    for (int i = 0; i < CHACHA_WORDS; i++) {
        chacha_lanes stream = x[i] + state[i];

        for (int lane = 0; lane < CHACHA_LANES; lane++)
            text[lane * CHACHA_WORDS + i] ^= stream[lane];
    }
    state[CHACHA_COUNTER] += CHACHA_LANES;
}

void chacha20_apply(struct span span, const uint8_t key[WIRE_KEY_BYTES], struct span to,
                    struct blake2b *hash)
{
    uint32_t words[CHACHA_WORDS] = {0x61707865, 0x3320646e, 0x79622d32, 0x6b206574};
    uint32_t text[1024 * CHACHA_WORDS] = {0};
    chacha_lanes state[CHACHA_WORDS];

    memcpy(&words[CHACHA_KEY], key, WIRE_KEY_BYTES);
    for (int i = 0; i < CHACHA_WORDS; i++)
        state[i] = (chacha_lanes){0} + words[i];
    state[CHACHA_COUNTER] = (chacha_lanes){0, 1, 2, 3, 4, 5, 6, 7};
    while (span.length > 0) {
        size_t length = span_take(&span, (uint8_t *)text, sizeof text);

        for (size_t word = 0; word * sizeof *text < length;
             word += (size_t)CHACHA_LANES * CHACHA_WORDS)
            apply_blocks(state, &text[word]);
        if (hash)
            blake2b_add(hash, (uint8_t *)text, length);
        require(pwrite(to.fd, text, length, to.offset) == (ssize_t)length, "write a file");
        to.offset += (off_t)length;
    }
}
