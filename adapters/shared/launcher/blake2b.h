/* BLAKE2b (RFC 7693), since a judge has no library that can be counted on. The gateway's
 * side is libsodium's crypto_generichash(). */
#pragma once

#include <stddef.h>

#include "adapters/shared/launcher/wire.h"

#define BLAKE2B_BLOCK_BYTES 128

struct blake2b {
    uint64_t chain[8];
    uint64_t length;
    uint8_t block[BLAKE2B_BLOCK_BYTES];
    size_t filled;
};

/* `key` is NULL, or has WIRE_KEY_BYTES. */
void blake2b_start(struct blake2b *hash, const uint8_t *key);
void blake2b_add(struct blake2b *hash, const uint8_t *bytes, size_t length);
void blake2b_finish(struct blake2b *hash, uint8_t digest[WIRE_DIGEST_BYTES]);
