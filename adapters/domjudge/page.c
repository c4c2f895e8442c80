#include "adapters/domjudge/page.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "adapters/formats/hosting.h"
#include "protocol/base/buffer.h"
#include "protocol/base/text.h"

#define RUN_MARK "<div id=\"run-"
#define METADATA_MARK "<div class=\"card card-body output_text\">"
#define OUTPUT_MARK "<pre class=\"output_text\">"
#define TOKEN_BYTES 200
#define METADATA_BYTES (4 * KIB)
#define MAX_FIGURE 1e15

/* What follows a mark; NULL if the text is NULL or has no such mark. */
static const char *after(const char *text, const char *mark)
{
    const char *found = text ? strstr(text, mark) : NULL;

    return found ? found + strlen(mark) : NULL;
}

/* The text up to the next tag, without Twig's escapes. NULL gives NULL. */
static char *read_text(const char *at, size_t limit)
{
    static const char *const escapes[][2] = {{"&lt;", "<"},   {"&gt;", ">"},  {"&quot;", "\""},
                                             {"&#039;", "'"}, {"&amp;", "&"}, {"&", "&"}};
    struct buffer text = {0};

    if (!at)
        return NULL;
    while (*at && *at != '<' && text.length <= limit) {
        size_t plain = strcspn(at, "<&"), i = 0;

        buffer_add(&text, at, MIN(plain, limit + 1));
        at += plain;
        if (*at != '&')
            break;
        while (strncmp(at, escapes[i][0], strlen(escapes[i][0])) != 0)
            i++;
        buffer_add_text(&text, escapes[i][1]);
        at += strlen(escapes[i][0]);
    }
    char *clean = text_clean(buffer_text(&text), text.length, limit);

    buffer_clear(&text);
    return clean;
}

char *page_read_login_token(const char *page)
{
    const char *value = after(after(page, "name=\"_csrf_token\""), "value=\"");

    return value ? xstrndup(value, MIN(strcspn(value, "\""), TOKEN_BYTES)) : NULL;
}

char *page_read_compiler_output(const char *page)
{
    const char *heading = after(page, "<div class=\"card-header\">Compilation output</div>");
    const char *of_jury = "<div class=\"card-body\">" OUTPUT_MARK;

    if (!heading)
        return read_text(after(page, "<pre class=\"output_text pre-scrollable\">"),
                         BUILD_LOG_BYTES);
    heading += strspn(heading, " \r\n");
    return strncmp(heading, of_jury, strlen(of_jury)) == 0
               ? read_text(heading + strlen(of_jury), BUILD_LOG_BYTES)
               : NULL;
}

/* The metadata is runguard's: a name, a colon and a value on each line. */
static const char *metadata_value(const char *metadata, const char *name)
{
    for (const char *line = metadata; line; line = after(line, "\n"))
        if (strncmp(line, name, strlen(name)) == 0 && strncmp(line + strlen(name), ": ", 2) == 0)
            return line + strlen(name) + 2;
    return "";
}

static bool metadata_number(const char *metadata, const char *name, double *number)
{
    const char *value = metadata_value(metadata, name);
    char *end;

    *number = strtod(value, &end);
    return end > value && *number >= 0 && *number < MAX_FIGURE;
}

static bool metadata_starts(const char *metadata, const char *name, const char *word)
{
    return strncmp(metadata_value(metadata, name), word, strlen(word)) == 0;
}

/* A run that is out of memory is killed above the test's limit, so its measurement shows that. One
 * that has written too much goes on, and the rest of its output is dropped. */
static bool read_metadata(const char *metadata, struct run_result *run)
{
    double seconds, bytes, code;

    if (!metadata || !metadata_number(metadata, "cpu-time", &seconds) ||
        !metadata_number(metadata, "memory-bytes", &bytes) ||
        !metadata_number(metadata, "exitcode", &code) || code > UINT8_MAX ||
        *metadata_value(metadata, "internal-error"))
        return false;
    *run = (struct run_result){.exit_code = (int)code,
                               .time_ms = llround(seconds * SECOND_MS),
                               .memory_bytes = (int64_t)bytes};
    if (metadata_starts(metadata, "output-truncated", "stdout"))
        run->status = RUN_OUTPUT_LIMIT;
    else if (metadata_starts(metadata, "time-result", "hard"))
        run->status = RUN_WALL_LIMIT;
    return true;
}

static json_object *read_report(const char *section)
{
    const char *at = after(section, "<h5>Diff output</h5>");

    if (!at)
        at = after(section, "<h5>Validator output</h5>");
    if (!at)
        return NULL;
    at += strspn(at, " \r\n");
    char *text = strncmp(at, OUTPUT_MARK, strlen(OUTPUT_MARK)) == 0
                     ? read_text(at + strlen(OUTPUT_MARK), HOSTING_REPORT_BYTES)
                     : NULL;
    json_object *report = hosting_parse_report(text);

    free(text);
    return report;
}

json_object *page_read_run(void *cursor, size_t test, struct run_result *run, struct error *error)
{
    const char **at = cursor;
    const char *start = after(*at, RUN_MARK), *end = start ? strstr(start, RUN_MARK) : NULL;

    if (!start || strtoul(start, NULL, 10) != test + 1) {
        error_write(error, "the submission's page does not show it");
        return NULL;
    }
    *at = end ? end : start + strlen(start);

    char *section = xstrndup(start, (size_t)(*at - start));
    char *metadata = read_text(after(section, METADATA_MARK), METADATA_BYTES);
    bool has_run = read_metadata(metadata, run);
    json_object *report = has_run ? read_report(section) : NULL;

    if (!report)
        error_write(error, has_run ? "the submission's page shows no report of the validator"
                                   : "it has not been run; is lazy evaluation on?");
    free(metadata);
    free(section);
    return report;
}
