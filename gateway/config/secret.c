#include "gateway/config/secret.h"

#include <ctype.h>
#include <string.h>
#include <unistr.h>

#include "protocol/base/file.h"
#include "protocol/base/log.h"
#include "protocol/base/text.h"

/* Any byte can be part of a password, so what looks like an accident is kept, and named. */
static char *copy_secret(const char *source, const char *line, size_t length)
{
    if (line[0] == ' ' || line[length - 1] == ' ')
        log_warning("%s starts or ends with a space, which counts as part of the secret", source);
    if (u8_check((const uint8_t *)line, length))
        log_warning("%s is not UTF-8, so its letters may not be the ones you typed", source);
    return xstrndup(line, length);
}

char *secret_only_line(const char *source, const char *text, size_t size, struct error *error)
{
    const char *start = text + text_bom_length(text, size);
    const char *end = text + size;

    for (const char *at = end; at > start && isspace((unsigned char)at[-1]); at--)
        if (at[-1] == '\n' || at[-1] == '\r')
            end = at - 1;

    size_t length = (size_t)(end - start);
    if (length == 0)
        error_set(error, "%s is empty", source);
    else if (memchr(start, '\0', length))
        error_set(error, "%s has a NUL byte; save it as UTF-8, not UTF-16", source);
    else if (has_control_character(start, length))
        error_set(error, "%s has several lines or a control character", source);
    else
        return copy_secret(source, start, length);
    return NULL;
}

char *secret_read_file(const struct entry *entry)
{
    char *path = entry_path(entry);
    struct buffer contents = {0};
    struct error error;
    char *secret = NULL;

    if (!path)
        return NULL;
    if (file_read(path, SECRET_MAX_FILE_BYTES, &contents, &error)) {
        secret = secret_only_line(path, buffer_text(&contents), contents.length, &error);
        if (!secret)
            entry_report(entry, "put the secret there as one line of UTF-8, and nothing else", "%s",
                         error.text);
    } else {
        entry_report(entry, ENTRY_FILE_REMEDY, "is unusable: %s", error.text);
    }
    entry_transcribe(entry, secret);
    buffer_clear(&contents);
    free(path);
    return secret;
}
