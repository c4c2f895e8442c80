/* A scanner of tags, and no tree: a parser that repairs the site's markup can move the inputs of a
 * form out of it. */
#include "adapters/uva/page.h"

#include <curl/curl.h>
#include <string.h>
#include <strings.h>

#include "protocol/base/http.h"
#include "protocol/base/text.h"

#define SPACE " \t\r\n\f"
#define SID_DIGITS 12

struct html_span {
    const char *start;
    size_t length;
};

struct html_tag {
    struct html_span element; /* with the slash of an end tag */
    struct html_span id, type, name, value;
};

static bool is(struct html_span span, const char *text)
{
    return span.length == strlen(text) && strncasecmp(span.start, text, span.length) == 0;
}

static struct html_span take_until(const char **at, const char *stops)
{
    struct html_span span = {*at, strcspn(*at, stops)};

    *at += span.length;
    return span;
}

static struct html_span take_value(const char **at)
{
    *at += strspn(*at, SPACE);
    if (**at != '=')
        return (struct html_span){0};
    *at += 1 + strspn(*at + 1, SPACE);
    if (**at != '"' && **at != '\'')
        return take_until(at, SPACE ">");

    const char quote[] = {*(*at)++, '\0'};
    struct html_span value = take_until(at, quote);
    *at += **at != '\0';
    return value;
}

static void take_attributes(const char **at, struct html_tag *tag)
{
    for (*at += strspn(*at, SPACE "/"); **at && **at != '>'; *at += strspn(*at, SPACE "/")) {
        struct html_span name = take_until(at, SPACE "/=>");
        struct html_span value = take_value(at);

        if (is(name, "id"))
            tag->id = value;
        else if (is(name, "type"))
            tag->type = value;
        else if (is(name, "name"))
            tag->name = value;
        else if (is(name, "value"))
            tag->value = value;
    }
}

static void skip_to(const char **at, const char *end)
{
    while (**at && strncasecmp(*at, end, strlen(end)) != 0)
        (*at)++;
}

/* False at the end of the page. */
static bool take_tag(const char **at, struct html_tag *tag)
{
    take_until(at, "<");
    if (!**at)
        return false;
    (*at)++;
    *tag = (struct html_tag){0};
    if (strncmp(*at, "!--", strlen("!--")) == 0) {
        skip_to(at, "-->");
        return true;
    }
    tag->element = take_until(at, SPACE "<>");
    if (tag->element.length > 0 && **at != '<')
        take_attributes(at, tag);
    if (is(tag->element, "script"))
        skip_to(at, "</script");
    return true;
}

/* Undoes PHP's htmlspecialchars(), which is what wrote it. */
static char *unescape(struct html_span span)
{
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#039;"};
    static const char characters[] = "&<>\"'";
    struct buffer text = {0};

    for (size_t at = 0; at < span.length;) {
        const char *next = span.start + at;
        size_t i = 0;

        while (i < COUNT_OF(entities) && strncmp(next, entities[i], strlen(entities[i])) != 0)
            i++;
        buffer_add(&text, i < COUNT_OF(entities) ? &characters[i] : next, 1);
        at += i < COUNT_OF(entities) ? strlen(entities[i]) : 1;
    }
    return buffer_take(&text);
}

static void add_input(const struct html_tag *tag, struct buffer *fields)
{
    char *name = unescape(tag->name), *value = unescape(tag->value);

    http_add_field(fields, name, value);
    free(name);
    free(value);
}

bool uva_read_login_form(const char *page, struct buffer *fields)
{
    struct html_tag tag;

    do {
        if (!take_tag(&page, &tag))
            return false;
    } while (!is(tag.id, "mod_loginform"));

    while (fields && take_tag(&page, &tag) && !is(tag.element, "/form"))
        if (is(tag.element, "input") && is(tag.type, "hidden") && tag.name.length > 0)
            add_input(&tag, fields);
    return true;
}

/* The site says everything in one parameter of the query. The text is empty if there is none. */
static char *read_message(const char *location)
{
    const char *at = strstr(location, "mosmsg=");

    at = at ? at + strlen("mosmsg=") : "";
    char *encoded = xstrndup(at, strcspn(at, "&#"));
    for (char *plus = encoded; (plus = strchr(plus, '+'));)
        *plus = ' ';
    char *decoded = allocated(curl_easy_unescape(NULL, encoded, 0, NULL));
    char *message = xstrdup(decoded);

    curl_free(decoded);
    free(encoded);
    return message;
}

static enum uva_receipt classify(const char *message, int64_t *sid)
{
    static const char received[] = "Submission received with ID ";
    static const char *const rejections[] = {"You have to select a programming language",
                                             "The selected problem ID does not exist",
                                             "You have to paste or upload some source code"};
    const char *phrase = strstr(message, received);

    if (phrase) {
        const char *digits = phrase + strlen(received);
        size_t count = strspn(digits, "0123456789");

        *sid = count > 0 && count <= SID_DIGITS ? strtoll(digits, NULL, 10) : 0;
        return *sid ? UVA_RECEIVED : UVA_UNCLEAR;
    }
    for (size_t i = 0; i < COUNT_OF(rejections); i++)
        if (strstr(message, rejections[i]))
            return UVA_REJECTED;
    return *message ? UVA_UNCLEAR : UVA_SILENT;
}

enum uva_receipt uva_read_receipt(const char *location, int64_t *sid, struct error *why)
{
    char *message = read_message(location);
    enum uva_receipt receipt = classify(message, sid);

    if (receipt == UVA_REJECTED)
        error_write(why, "the site refuses the submission: %.200s", message);
    else if (receipt == UVA_UNCLEAR)
        error_write(why, "the site gave the submission no id: %.200s", message);
    free(message);
    return receipt;
}
