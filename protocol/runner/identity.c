#include "protocol/runner/identity.h"

#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>

#include "protocol/base/file.h"
#include "protocol/base/log.h"

static bool take_seed(void *context, const char *bytes, size_t length, struct error *error)
{
    struct identity *identity = context;

    if (length != crypto_sign_SEEDBYTES)
        return error_set(error, "the key file changed while it was read");
    crypto_sign_seed_keypair(identity->public_key, identity->secret_key, (const uint8_t *)bytes);
    identity->fingerprint = sha256_of(identity->public_key, sizeof identity->public_key);
    return true;
}

bool identity_read(struct identity *identity, const char *path, struct error *error)
{
    struct stat status;

    if (stat(path, &status) != 0)
        return error_errno(error, "cannot read the key file %s", path);
    if (!S_ISREG(status.st_mode))
        return error_set(error, "the key file %s is not a regular file", path);
    if (status.st_size != crypto_sign_SEEDBYTES)
        return error_set(error,
                         "the key file %s has %" PRId64 " bytes, and a key has exactly %u. Restore "
                         "it, or move it away to get a new key, which will need approval",
                         path, (int64_t)status.st_size, crypto_sign_SEEDBYTES);
    return file_stream(path, take_seed, identity, error);
}

static bool create_key_file(const char *path, struct error *error)
{
    uint8_t seed[crypto_sign_SEEDBYTES];
    char *copy = xstrdup(path);

    randombytes_buf(seed, sizeof seed);
    bool ok = file_make_folders(dirname(copy), error) &&
              file_create_durably(path, seed, sizeof seed, 0600, error);
    sodium_memzero(seed, sizeof seed);
    free(copy);
    if (ok)
        log_info("created a new key in %s", path);
    return ok;
}

bool identity_read_or_create(struct identity *identity, const char *path, struct error *error)
{
    struct stat status;

    /* A replica that shares the file may be the first to create it. */
    if (lstat(path, &status) != 0 && errno == ENOENT && !create_key_file(path, error) &&
        error->cause != EEXIST)
        return false;
    return identity_read(identity, path, error);
}

static char *in_base64(const uint8_t *bytes, size_t length)
{
    size_t size = sodium_base64_encoded_len(length, sodium_base64_VARIANT_ORIGINAL);

    return sodium_bin2base64(xcalloc(size, 1), size, bytes, length, sodium_base64_VARIANT_ORIGINAL);
}

char *identity_public_key(const struct identity *identity)
{
    return in_base64(identity->public_key, sizeof identity->public_key);
}

char *identity_sign(const struct identity *identity, const char *nonce)
{
    uint8_t signature[crypto_sign_BYTES];

    crypto_sign_detached(signature, NULL, (const uint8_t *)nonce, strlen(nonce),
                         identity->secret_key);
    return in_base64(signature, sizeof signature);
}

void identity_derive(const struct identity *identity, const char *purpose, uint8_t *secret,
                     size_t length)
{
    crypto_generichash(secret, length, (const uint8_t *)purpose, strlen(purpose),
                       identity->secret_key, crypto_sign_SEEDBYTES);
}

void identity_wipe(struct identity *identity)
{
    sodium_memzero(identity, sizeof *identity);
}
