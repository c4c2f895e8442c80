/* The Runner's Ed25519 key. Its file is the official Runner's: the 32 bytes of the seed. */
#pragma once

#include "protocol/base/sha256.h"

struct identity {
    uint8_t public_key[crypto_sign_PUBLICKEYBYTES];
    uint8_t secret_key[crypto_sign_SECRETKEYBYTES];
    struct sha256 fingerprint;
};

/* Reads a key file, and never changes it. */
bool identity_read(struct identity *identity, const char *path, struct error *error);

/* The same, but a file that is not there is created first, with a new key. */
bool identity_read_or_create(struct identity *identity, const char *path, struct error *error);

/* Both are in base64, for the caller to free. */
NEVER_NULL char *identity_public_key(const struct identity *identity);
NEVER_NULL char *identity_sign(const struct identity *identity, const char *nonce);

/* A secret for another purpose, the same for as long as the key is. It tells nothing of the key. */
void identity_derive(const struct identity *identity, const char *purpose, uint8_t *secret,
                     size_t length);

void identity_wipe(struct identity *identity);
