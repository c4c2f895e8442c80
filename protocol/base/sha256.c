#include "protocol/base/sha256.h"

#include <string.h>

#include "protocol/base/file.h"

static struct sha256 in_hex(const unsigned char raw[crypto_hash_sha256_BYTES])
{
    struct sha256 digest;

    sodium_bin2hex(digest.hex, sizeof digest.hex, raw, crypto_hash_sha256_BYTES);
    return digest;
}

struct sha256 sha256_of(const void *bytes, size_t length)
{
    unsigned char raw[crypto_hash_sha256_BYTES];

    crypto_hash_sha256(raw, bytes, length);
    return in_hex(raw);
}

struct sha256 sha256_finish(crypto_hash_sha256_state *state)
{
    unsigned char raw[crypto_hash_sha256_BYTES];

    crypto_hash_sha256_final(state, raw);
    return in_hex(raw);
}

static bool hash_piece(void *state, const char *bytes, size_t length, struct error *error)
{
    (void)error;
    crypto_hash_sha256_update(state, (const unsigned char *)bytes, length);
    return true;
}

bool sha256_of_file(const char *path, struct sha256 *digest, struct error *error)
{
    crypto_hash_sha256_state state;

    crypto_hash_sha256_init(&state);
    if (!file_stream(path, hash_piece, &state, error))
        return false;
    *digest = sha256_finish(&state);
    return true;
}

bool sha256_parse(const char *text, struct sha256 *digest)
{
    unsigned char raw[crypto_hash_sha256_BYTES];

    if (strlen(text) != SHA256_HEX_LENGTH ||
        sodium_hex2bin(raw, sizeof raw, text, SHA256_HEX_LENGTH, NULL, NULL, NULL) != 0)
        return false;
    *digest = in_hex(raw);
    return true;
}

bool sha256_equal(const struct sha256 *a, const struct sha256 *b)
{
    return strcmp(a->hex, b->hex) == 0;
}
