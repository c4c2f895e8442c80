#include "protocol/base/error.h"

#include <errno.h>
#include <string.h>

#include "protocol/base/shortage.h"
#include "protocol/base/text.h"

void error_vset(struct error *error, const char *format, va_list arguments)
{
    char *raw = xvasprintf(format, arguments);
    char *clean = text_clean(raw, strlen(raw), sizeof error->text - 1);

    memcpy(error->text, clean, strlen(clean) + 1);
    error->cause = 0;
    free(clean);
    free(raw);
}

void error_write(struct error *error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    error_vset(error, format, arguments);
    va_end(arguments);
}

void error_write_errno(struct error *error, const char *format, ...)
{
    int cause = errno;
    va_list arguments;

    va_start(arguments, format);
    error_vset(error, format, arguments);
    va_end(arguments);
    error_write(error, "%s: %s", error->text, strerror(cause));
    error->cause = cause;
    shortage_note(cause);
}

void error_write_prefix(struct error *error, const char *format, ...)
{
    int cause = error->cause;
    struct error context;
    va_list arguments;

    va_start(arguments, format);
    error_vset(&context, format, arguments);
    va_end(arguments);
    error_write(error, "%s: %s", context.text, error->text);
    error->cause = cause;
}
