#include "gateway/config/secret.h"

#include <string.h>

#include "protocol/base/file.h"

#define MAX_FILE_BYTES (64 * KIB)
#define BOM "\xEF\xBB\xBF"

static char *only_line(const struct entry *entry, const char *path, const struct buffer *contents)
{
    const char *remedy = "put the secret there as one line of UTF-8, and nothing else";
    const char *start = buffer_text(contents);
    const char *end = start + contents->length;

    if (strncmp(start, BOM, strlen(BOM)) == 0)
        start += strlen(BOM);
    while (end > start && (end[-1] == '\n' || end[-1] == '\r'))
        end--;

    size_t length = (size_t)(end - start);
    if (length == 0)
        entry_report(entry, remedy, "%s is empty", path);
    else if (has_control_character(start, length))
        entry_report(entry, remedy, "%s has several lines or a control character", path);
    else
        return xstrndup(start, length);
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
    if (file_read(path, MAX_FILE_BYTES, &contents, &error))
        secret = only_line(entry, path, &contents);
    else
        entry_report(entry, ENTRY_FILE_REMEDY, "is unusable: %s", error.text);
    buffer_clear(&contents);
    free(path);
    return secret;
}
