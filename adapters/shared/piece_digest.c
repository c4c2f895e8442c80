#include "adapters/shared/piece_digest.h"

#include <pthread.h>
#include <string.h>
#include <sys/stat.h>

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

/* A file that has been changed all the same gets another key. */
static void make_key(const struct cached_piece *piece, const struct stat *status,
                     struct known_digest *entry)
{
    const int64_t numbers[] = {piece->offset, piece->length, (int64_t)status->st_ino,
                               status->st_ctim.tv_sec, status->st_ctim.tv_nsec};
    crypto_generichash_state hash;

    crypto_generichash_init(&hash, NULL, 0, sizeof entry->key);
    crypto_generichash_update(&hash, (const uint8_t *)numbers, sizeof numbers);
    crypto_generichash_update(&hash, (const uint8_t *)piece->path, strlen(piece->path));
    crypto_generichash_final(&hash, entry->key, sizeof entry->key);
}

bool piece_digest_once(const struct cached_piece *piece, uint8_t digest[WIRE_DIGEST_BYTES],
                       struct error *error)
{
    struct known_digest wanted;
    struct stat status;

    if (stat(piece->path, &status) != 0)
        return piece_digest(piece, digest, error);
    make_key(piece, &status, &wanted);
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
