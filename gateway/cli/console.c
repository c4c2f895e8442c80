#include "gateway/cli/console.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "gateway/cli/output.h"
#include "gateway/config/quantity.h"
#include "protocol/base/text.h"

/* Moves past what fits the format, or changes nothing. */
static bool take(const char **rest, const char *format, struct tm *fields)
{
    struct tm read = *fields;
    const char *end = strptime(*rest, format, &read);

    if (end) {
        *rest = end;
        *fields = read;
    }
    return end != NULL;
}

static int64_t take_milliseconds(const char **rest)
{
    int64_t ms = 0;

    if (**rest != '.')
        return 0;
    for (int64_t worth = 100; isdigit((unsigned char)*++*rest); worth /= 10)
        ms += worth * (**rest - '0');
    return ms;
}

/* The C library would read 30 February as a day in March. */
static bool day_exists(struct tm fields)
{
    int day = fields.tm_mday;

    return timegm(&fields) != -1 && fields.tm_mday == day;
}

static bool parse_date(const char *rest, int64_t *wall_ms)
{
    struct tm fields = {.tm_isdst = -1};
    int64_t ms = 0;

    if (strspn(rest, "0123456789") != strlen("YYYY") || !take(&rest, "%F", &fields) ||
        !day_exists(fields))
        return false;
    if ((take(&rest, "T%R", &fields) || take(&rest, " %R", &fields)) && take(&rest, ":%S", &fields))
        ms = take_milliseconds(&rest);

    bool has_zone = take(&rest, "%z", &fields);
    int64_t offset = fields.tm_gmtoff;
    *wall_ms = (has_zone ? timegm(&fields) - offset : mktime(&fields)) * SECOND_MS + ms;
    return !*rest;
}

/* A duration before `now_ms`, or a date with perhaps a time, which is local unless it ends in Z or
 * an offset. Nothing is earlier than 0. */
static bool since_parse(const char *text, int64_t now_ms, int64_t *wall_ms)
{
    int64_t ms;

    if (quantity_parse_duration(text, &ms))
        ms = now_ms - ms;
    else if (!parse_date(text, &ms))
        return false;
    *wall_ms = MAX(ms, 0);
    return true;
}

/* The next time that the local clock shows it. */
static bool parse_time_of_day(const char *rest, int64_t now_ms, int64_t *wall_ms)
{
    time_t now = (time_t)(now_ms / SECOND_MS);
    struct tm today;

    if (!localtime_r(&now, &today) || !take(&rest, "%R", &today) || *rest)
        return false;
    today.tm_sec = 0;
    today.tm_isdst = -1;
    struct tm tomorrow = today;

    tomorrow.tm_mday++;
    *wall_ms = mktime(&today) * SECOND_MS;
    if (*wall_ms <= now_ms)
        *wall_ms = mktime(&tomorrow) * SECOND_MS;
    return true;
}

bool console_parse_deadline(const char *text, int64_t *wall_ms)
{
    int64_t now_ms = clock_wall_ms();

    if (quantity_parse_duration(text, wall_ms)) {
        *wall_ms += now_ms;
    } else if (!parse_time_of_day(text, now_ms, wall_ms) && !parse_date(text, wall_ms)) {
        output_complaint("--until takes a duration, a time or a date, such as 90m, 14:00 or "
                         "\"2030-01-31 14:00\", and not \"%s\"",
                         text);
        return false;
    }
    if (*wall_ms <= now_ms)
        output_complaint("--until %s is not in the future", text);
    return *wall_ms > now_ms;
}

#define LIMIT_DIGITS 9

bool console_open(struct console *console, const struct arguments *arguments)
{
    *console = (struct console){.arguments = arguments};
    console->config = command_load_redis_config(arguments);
    if (!console->config) {
        console_close(console);
        return false;
    }

    const struct config *config = console->config;
    console->client = redis_client_open(&config->redis, config->state_dir, &console->error);
    if (!console->client)
        error_prefix(&console->error, "cannot read Redis");
    if (!console->client && !config->redis.url)
        error_prefix(&console->error, "no gateway is running with the state_dir %s",
                     config->state_dir);
    if (!console->client)
        command_blame_config(arguments, &console->error);
    return true;
}

void console_close(struct console *console)
{
    redis_client_close(console->client);
    config_free(console->config);
}

json_object *console_view(struct console *console, const struct view *view)
{
    if (!console->client)
        return NULL;
    json_object *document = redis_client_view(console->client, view, &console->error);

    if (!document)
        error_prefix(&console->error, "cannot read Redis");
    return document;
}

enum exit_status console_print_error(const struct console *console)
{
    output_complaint("%s", console->error.text);
    if (console->arguments->json) {
        json_object *document = json_new_object();

        json_set_string(document, "error", console->error.text);
        output_json(document);
    }
    return EXIT_RUN_TIME;
}

bool console_apply_filters(const struct arguments *arguments, struct view *view)
{
    if (arguments->since && !since_parse(arguments->since, clock_wall_ms(), &view->since_ms)) {
        output_complaint("--since takes a duration or a date, such as 90m, 2030-01-31 or "
                         "\"2030-01-31 14:00\", and not \"%s\"",
                         arguments->since);
        return false;
    }
    if (arguments->limit && !text_is_made_of(arguments->limit, "0123456789", LIMIT_DIGITS)) {
        output_complaint("--limit takes a number, or 0 for all, and not \"%s\"", arguments->limit);
        return false;
    }
    if (arguments->limit)
        view->limit = strtoll(arguments->limit, NULL, 10);
    return true;
}

enum exit_status console_show(const struct arguments *arguments, struct view view,
                              void (*print)(json_object *document))
{
    struct console console;

    if (!console_apply_filters(arguments, &view) || !console_open(&console, arguments))
        return EXIT_USAGE;
    json_object *document = console_view(&console, &view);
    enum exit_status status = EXIT_DONE;

    if (document && view.kind == VIEW_HISTORIES && !cell_count(document, "stories")) {
        error_set(&console.error,
                  "no job or submission \"%s\" is known: it did not come to this Runner, or is "
                  "older than jobs.history",
                  view.id);
        status = console_print_error(&console);
    } else if (!document) {
        status = console_print_error(&console);
    } else if (arguments->json) {
        output_json(json_object_get(document));
    } else {
        print(document);
    }
    json_object_put(document);
    console_close(&console);
    return status;
}
