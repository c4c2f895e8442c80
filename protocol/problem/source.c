#include "protocol/problem/source.h"

#include <string.h>
#include <unistr.h>

#include "protocol/base/text.h"
#include "protocol/problem/jvm_main.h"

#define ASCII_END 0x80

static bool is_utf16(const struct buffer *source)
{
    const char *text = buffer_text(source);

    return strncmp(text, "\xFF\xFE", 2) == 0 || strncmp(text, "\xFE\xFF", 2) == 0;
}

/* Python takes a byte order mark, or a comment with `coding:` or `coding=` on line 1 or 2. */
static bool declares_encoding(const struct buffer *source)
{
    const char *line = buffer_text(source);

    if (text_bom_length(line, source->length))
        return true;
    for (int number = 1; number <= 2; number++) {
        size_t length = strcspn(line, "\n");
        char first = line[strspn(line, " \t\f")];

        if (first != '#' && first != '\r' && first != '\n')
            return false;
        if (memmem(line, length, "coding:", 7) || memmem(line, length, "coding=", 7))
            return true;
        line += length + (line[length] == '\n');
    }
    return false;
}

static const char *first_beyond_ascii(const struct buffer *source)
{
    for (size_t i = 0; i < source->length; i++)
        if ((unsigned char)source->data[i] >= ASCII_END)
            return &source->data[i];
    return NULL;
}

static const char *first_invalid(const struct buffer *source)
{
    return (const char *)u8_check((const uint8_t *)buffer_text(source), source->length);
}

/* NULL if the tools read all of it. Python must not be left to find out: it compiles a comment in
 * the wrong encoding, and then refuses to start. */
static const char *first_unreadable(enum source_encoding encoding, const struct buffer *source)
{
    switch (encoding) {
    case ENCODING_UTF8:
        return first_invalid(source);
    case ENCODING_PYTHON3:
        return declares_encoding(source) ? NULL : first_invalid(source);
    case ENCODING_PYTHON2:
        return declares_encoding(source) ? NULL : first_beyond_ascii(source);
    default:
        return NULL;
    }
}

static char *check_encoding(const struct language_family *family, const struct buffer *source)
{
    if (family->encoding != ENCODING_UNICODE && is_utf16(source))
        return xasprintf("%s, line 1: the file is in UTF-16. Save it as UTF-8.\n",
                         family->shown_path);

    const char *unreadable = first_unreadable(family->encoding, source);
    size_t line = 1;

    if (!unreadable)
        return NULL;
    for (const char *at = source->data; at < unreadable; at++)
        line += *at == '\n';
    return xasprintf("%s, line %zu: the byte 0x%02X is not %s.\n", family->shown_path, line,
                     (unsigned char)*unreadable,
                     family->encoding == ENCODING_PYTHON2
                         ? "ASCII. Save the file as UTF-8, with \"# coding: utf-8\" on line 1"
                         : "UTF-8. Save the file as UTF-8");
}

static void drop_bom(struct buffer *source)
{
    size_t length = text_bom_length(buffer_text(source), source->length);

    if (length > 0) {
        source->length -= length;
        memmove(source->data, source->data + length, source->length + 1);
    }
}

char *source_prepare(const struct language *language, struct buffer *source)
{
    const struct language_family *family = language->family;
    char *refusal = check_encoding(family, source);

    if (refusal)
        return refusal;
    if (family->trips_on_bom)
        drop_bom(source);
    if (text_equal(family->name, "java"))
        return jvm_main_settle_java(source, family->file_name);
    if (text_equal(family->name, "kotlin"))
        return jvm_main_settle_kotlin(source);
    return NULL;
}
