#include "protocol/base/http_text.h"

#include <curl/curl.h>
#include <string.h>

#include "protocol/base/text.h"

#define EXCERPT_BYTES 200

char *http_escape(const char *text)
{
    char *escaped = allocated(curl_easy_escape(NULL, text, 0));
    char *copy = xstrdup(escaped);

    curl_free(escaped);
    return copy;
}

void http_add_field(struct buffer *fields, const char *name, const char *value)
{
    char *escaped_name = http_escape(name), *escaped_value = http_escape(value);

    buffer_printf(fields, "%s%s=%s", fields->length ? "&" : "", escaped_name, escaped_value);
    free(escaped_name);
    free(escaped_value);
}

struct http_part http_field_part(const char *name, const char *text)
{
    return (struct http_part){
        .name = name, .bytes = text ? text : "", .length = text ? strlen(text) : 0};
}

bool http_answered(const struct http_answer *answer, long status)
{
    return !answer->fault && answer->status == status;
}

bool http_mentions(const struct http_answer *answer, const char *text)
{
    return text && memmem(buffer_text(&answer->body), answer->body.length, text, strlen(text));
}

static bool repeats_secret(const struct http_answer *answer, const struct http_secrets *secrets)
{
    for (size_t i = 0; i < COUNT_OF(secrets->signs); i++)
        if (http_mentions(answer, secrets->signs[i]))
            return true;
    return false;
}

void http_describe(const struct http_answer *answer, struct http_secrets secrets,
                   struct error *error)
{
    if (answer->fault) {
        *error = answer->error;
    } else if (answer->is_html && http_mentions(answer, "<")) {
        error_set(error, "HTTP %ld with an HTML page, from a proxy or a wrong address",
                  answer->status);
    } else if (answer->body.length == 0 || repeats_secret(answer, &secrets)) {
        error_set(error, "HTTP %ld", answer->status);
    } else {
        char *excerpt = text_clean(answer->body.data, answer->body.length, EXCERPT_BYTES);

        error_set(error, "HTTP %ld: %s", answer->status, excerpt);
        free(excerpt);
    }
}
