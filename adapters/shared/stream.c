#include "adapters/shared/stream.h"

#include <assert.h>
#include <sys/param.h>

#define STEP_BYTES (3 * 8192)
#define CIPHER_BLOCK_BYTES 64

bool stream_part(FILE *from, int64_t length, sink_fn *sink, void *context, struct error *error)
{
    char bytes[STEP_BYTES];

    for (; length > 0; length -= STEP_BYTES) {
        size_t step = (size_t)MIN(length, STEP_BYTES);

        if (fread(bytes, 1, step, from) != step)
            return error_set(error, "a file ends early, or cannot be read");
        if (!sink(context, bytes, step, error))
            return false;
    }
    return true;
}

bool stream_part_of(const char *path, int64_t offset, int64_t length, sink_fn *sink, void *context,
                    struct error *error)
{
    FILE *from = stream_open(path, "re", error);

    if (!from)
        return false;
    bool ok = fseeko(from, offset, SEEK_SET) == 0 ? stream_part(from, length, sink, context, error)
                                                  : error_errno(error, "cannot seek in %s", path);
    fclose(from);
    return ok;
}

bool stream_to_hash(void *context, const char *bytes, size_t length, struct error *error)
{
    (void)error;
    crypto_generichash_update(context, (const uint8_t *)bytes, length);
    return true;
}

bool stream_to_buffer(void *context, const char *bytes, size_t length, struct error *error)
{
    (void)error;
    buffer_add(context, bytes, length);
    return true;
}

bool stream_to_file(void *context, const char *bytes, size_t length, struct error *error)
{
    return fwrite(bytes, 1, length, context) == length ||
           error_errno(error, "cannot write in the work folder");
}

static void write_base64(FILE *to, const char *bytes, size_t length, int variant)
{
    char text[sodium_base64_ENCODED_LEN(STEP_BYTES, sodium_base64_VARIANT_ORIGINAL)];

    for (size_t at = 0; at < length; at += STEP_BYTES)
        fputs(sodium_bin2base64(text, sizeof text, (const uint8_t *)bytes + at,
                                MIN(length - at, STEP_BYTES), variant),
              to);
}

bool stream_to_base64(void *context, const char *bytes, size_t length, struct error *error)
{
    (void)error;
    write_base64(context, bytes, length, sodium_base64_VARIANT_ORIGINAL);
    return true;
}

bool stream_to_base64url(void *context, const char *bytes, size_t length, struct error *error)
{
    (void)error;
    write_base64(context, bytes, length, sodium_base64_VARIANT_URLSAFE_NO_PADDING);
    return true;
}

bool stream_through_cipher(void *context, const char *bytes, size_t length, struct error *error)
{
    static const uint8_t nonce[crypto_stream_chacha20_NONCEBYTES];
    struct stream_cipher *cipher = context;
    uint8_t changed[STEP_BYTES];

    assert(length <= sizeof changed);
    crypto_stream_chacha20_xor_ic(changed, (const uint8_t *)bytes, length, nonce,
                                  cipher->blocks_done, cipher->key);
    cipher->blocks_done += length / CIPHER_BLOCK_BYTES;
    return cipher->sink(cipher->context, (const char *)changed, length, error);
}

FILE *stream_open(const char *path, const char *mode, struct error *error)
{
    FILE *file = file_open(path, mode);

    if (!file)
        error_errno(error, "cannot open %s", path);
    return file;
}

bool stream_close(FILE *file, bool ok, struct error *error)
{
    bool written = !ferror(file);

    if ((fclose(file) != 0 || !written) && ok)
        return error_errno(error, "cannot write in the work folder");
    return ok;
}
