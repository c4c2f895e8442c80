/* SHA-256 as the Server writes it: lower-case hexadecimal. */
#pragma once

#include <sodium.h>

#include "protocol/base/error.h"

#define SHA256_HEX_LENGTH 64

struct sha256 {
    char hex[SHA256_HEX_LENGTH + 1];
};

struct sha256 sha256_of(const void *bytes, size_t length);
struct sha256 sha256_finish(crypto_hash_sha256_state *state);
bool sha256_of_file(const char *path, struct sha256 *digest, struct error *error);

/* Accepts either letter case. */
bool sha256_parse(const char *text, struct sha256 *digest);
bool sha256_equal(const struct sha256 *a, const struct sha256 *b);
