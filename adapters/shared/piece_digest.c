#include "adapters/shared/piece_digest.h"

#include <inttypes.h>
#include <pthread.h>
#include <string.h>

#include "adapters/shared/stream.h"

struct known_digest {
    uint8_t key[crypto_generichash_BYTES];
    uint8_t digest[WIRE_DIGEST_BYTES];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct known_digest known[8192]; /* by a hash of the key; a later one replaces an earlier */

bool piece_digest(const struct cached_piece *piece, uint8_t digest[WIRE_DIGEST_BYTES],
                  struct error *error)
{
    crypto_generichash_state hash;

    crypto_generichash_init(&hash, NULL, 0, WIRE_DIGEST_BYTES);
    bool ok =
        stream_part_of(piece->path, piece->offset, piece->length, stream_to_hash, &hash, error);
    crypto_generichash_final(&hash, digest, WIRE_DIGEST_BYTES);
    return ok;
}

/* False if the file is not on disk. One that has been changed all the same gets another key. */
static bool make_key(const struct cached_piece *piece, struct known_digest *entry)
{
    int64_t size;
    char *file = file_identity(piece->path, &size);

    if (!file)
        return false;
    char *text = xasprintf("%" PRId64 " %" PRId64 " %s", piece->offset, piece->length, file);

    crypto_generichash(entry->key, sizeof entry->key, (const uint8_t *)text, strlen(text), NULL, 0);
    free(text);
    free(file);
    return true;
}

bool piece_digest_once(const struct cached_piece *piece, uint8_t digest[WIRE_DIGEST_BYTES],
                       struct error *error)
{
    struct known_digest wanted;

    if (!make_key(piece, &wanted))
        return piece_digest(piece, digest, error);
    struct known_digest *place =
        &known[(size_t)(wanted.key[0] << 8 | wanted.key[1]) % COUNT_OF(known)];

    pthread_mutex_lock(&lock);
    bool is_known = memcmp(place->key, wanted.key, sizeof wanted.key) == 0;
    memcpy(digest, place->digest, sizeof place->digest);
    pthread_mutex_unlock(&lock);
    if (is_known)
        return true;
    if (!piece_digest(piece, digest, error))
        return false;

    memcpy(wanted.digest, digest, sizeof wanted.digest);
    pthread_mutex_lock(&lock);
    *place = wanted;
    pthread_mutex_unlock(&lock);
    return true;
}
