#include "protocol/base/text.h"

#include <string.h>
#include <unictype.h>
#include <unistr.h>

#include "protocol/base/buffer.h"

#define REPLACEMENT 0xFFFD
#define BOM "\xEF\xBB\xBF"
#define ELLIPSIS "…"

static void add_character(struct buffer *buffer, ucs4_t character)
{
    uint8_t encoded[6];

    buffer_add(buffer, encoded, (size_t)u8_uctomb(encoded, character, sizeof encoded));
}

bool text_is_clean(const char *bytes, size_t length)
{
    return !memchr(bytes, '\0', length) && !u8_check((const uint8_t *)bytes, length);
}

char *text_clean(const char *bytes, size_t length, size_t limit)
{
    struct buffer clean = {0};
    size_t cut = 0;

    if (length > 0 && length <= limit && text_is_clean(bytes, length))
        return xstrndup(bytes, length);
    for (size_t at = 0; at < length && clean.length <= limit;) {
        ucs4_t character;

        at += (size_t)u8_mbtouc(&character, (const uint8_t *)bytes + at, length - at);
        add_character(&clean, character ? character : REPLACEMENT);
        if (clean.length + strlen(ELLIPSIS) <= limit)
            cut = clean.length;
    }
    if (clean.length > limit) {
        clean.length = cut;
        buffer_add_text(&clean, limit >= strlen(ELLIPSIS) ? ELLIPSIS : "");
    }
    return buffer_take(&clean);
}

static bool steers_display(ucs4_t character)
{
    return uc_is_cntrl(character) || uc_is_property_bidi_control(character);
}

char *text_one_line(const char *text)
{
    struct buffer line = {0};
    size_t length = strlen(text);
    size_t plain = 0;

    while (text[plain] >= ' ' && text[plain] <= '~')
        plain++;
    buffer_add(&line, text, plain);
    for (size_t at = plain; at < length;) {
        ucs4_t character;

        at += (size_t)u8_mbtouc(&character, (const uint8_t *)text + at, length - at);
        if (character == '\n')
            buffer_add_text(&line, "\\n");
        else if (steers_display(character))
            buffer_printf(&line, "\\u%04x", character);
        else
            add_character(&line, character);
    }
    return buffer_take(&line);
}

size_t text_utf16_length(const char *text)
{
    const uint8_t *rest = (const uint8_t *)text;
    size_t units = 0;
    ucs4_t character;

    while ((rest = u8_next(&character, rest)))
        units += character > 0xFFFF ? 2 : 1;
    return units;
}

bool text_is_made_of(const char *text, const char *alphabet, size_t limit)
{
    size_t length = strspn(text, alphabet);

    return length > 0 && length <= limit && !text[length];
}

bool text_is_blank(const char *text)
{
    return !text[strspn(text, " \t\n\v\f\r")];
}

size_t text_bom_length(const char *bytes, size_t length)
{
    return length >= strlen(BOM) && memcmp(bytes, BOM, strlen(BOM)) == 0 ? strlen(BOM) : 0;
}

bool text_equal(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

void text_replace(char **place, const char *text)
{
    char *copy = xstrdup(text);

    free(*place);
    *place = copy;
}
