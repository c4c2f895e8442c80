#include "tests/fuzz/support/placeholders.h"

#include <endian.h>
#include <sodium.h>

#include "adapters/shared/launcher/wire.h"

#define RECORD_NUMBERS 7
#define BASE64 sodium_base64_VARIANT_URLSAFE_NO_PADDING

static void add_record(struct input text, struct buffer *report)
{
    char *copy = xstrndup(text.bytes, text.length), *rest = copy;

    for (int i = 0; i < RECORD_NUMBERS; i++) {
        uint64_t number = htole64(strtoull(rest, &rest, 10));

        buffer_add(report, &number, sizeof number);
    }
    buffer_add(report, (uint8_t[WIRE_DIGEST_BYTES]){0}, WIRE_DIGEST_BYTES);
    buffer_add_text(report, rest + (*rest == ' '));
    free(copy);
}

static void add_report(struct input records, struct buffer *body)
{
    static const uint8_t key[WIRE_KEY_BYTES]; /* what the fake loop's random bytes make */
    uint8_t seal[WIRE_DIGEST_BYTES];
    struct buffer report = {0};
    bool is_enciphered = records.bytes[0] == '~';

    if (is_enciphered)
        input_take_until(&records, "~");
    while (records.length > 0)
        add_record(input_take_until(&records, "|"), &report);
    if (is_enciphered && report.data)
        crypto_stream_chacha20_xor((uint8_t *)report.data, (uint8_t *)report.data, report.length,
                                   (uint8_t[crypto_stream_chacha20_NONCEBYTES]){0}, key);
    crypto_generichash(seal, sizeof seal, (uint8_t *)report.data, report.length, key, sizeof key);
    buffer_add(&report, seal, sizeof seal);

    size_t size = sodium_base64_encoded_len(report.length, BASE64);
    char *word = xcalloc(size, 1);
    buffer_add_text(body,
                    sodium_bin2base64(word, size, (uint8_t *)report.data, report.length, BASE64));
    free(word);
    buffer_clear(&report);
}

void placeholders_fill(struct input answer, const char *request, struct buffer *body)
{
    const char *name = strstr(request, "aj-gateway-");

    while (answer.length > 0) {
        struct input text = input_take_until(&answer, "{{");
        struct input placeholder = input_take_until(&answer, "}}");

        buffer_add(body, text.bytes, text.length);
        if (name && placeholder.length > 0 && placeholder.bytes[0] == 'n')
            buffer_add(body, name, strcspn(name, "\""));
        else if (placeholder.length > 0)
            add_report(placeholder, body);
    }
}
