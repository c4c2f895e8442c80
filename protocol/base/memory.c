#include "protocol/base/memory.h"

#include <stdio.h>
#include <string.h>

void *allocated(void *pointer)
{
    if (!pointer) {
        fputs("aj-gateway: out of memory\n", stderr);
        abort();
    }
    return pointer;
}

void *xcalloc(size_t count, size_t size)
{
    return allocated(calloc(count ? count : 1, size));
}

void *xreallocarray(void *pointer, size_t count, size_t size)
{
    return allocated(reallocarray(pointer, count ? count : 1, size));
}

char *xstrndup(const char *text, size_t length)
{
    return allocated(strndup(text, length));
}

char *xvasprintf(const char *format, va_list arguments)
{
    char start[256]; /* most texts fit, and vasprintf() would allocate each one twice */
    char *text;
    va_list again;

    va_copy(again, arguments);
    int length = vsnprintf(start, sizeof start, format, arguments);

    if (length >= 0 && (size_t)length < sizeof start)
        text = memcpy(allocated(malloc((size_t)length + 1)), start, (size_t)length + 1);
    else if (vasprintf(&text, format, again) < 0)
        text = NULL;
    va_end(again);
    return allocated(text);
}

char *xasprintf(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    return text;
}

char *xstrdup(const char *text)
{
    return text ? allocated(strdup(text)) : NULL;
}
