#include "gateway/cli/console.h"

#include <ctype.h>
#include <limits.h>
#include <pwd.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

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

static bool open_with(struct console *console, const struct arguments *arguments,
                      struct redis_client *(*connect)(const struct redis_config *config,
                                                      const char *state_dir, struct error *error))
{
    *console = (struct console){.arguments = arguments};
    console->config = command_load_redis_config(arguments);
    if (!console->config) {
        console_close(console);
        return false;
    }

    const struct config *config = console->config;
    console->client = connect(&config->redis, config->state_dir, &console->error);
    if (!console->client)
        error_prefix(&console->error, "cannot read Redis");
    if (!console->client && !config->redis.url)
        error_prefix(&console->error, "no gateway is running with the state_dir %s",
                     config->state_dir);
    if (!console->client)
        command_blame_config(arguments, &console->error);
    return true;
}

bool console_open(struct console *console, const struct arguments *arguments)
{
    return open_with(console, arguments, redis_client_open_to_look);
}

bool console_open_live(struct console *console, const struct arguments *arguments)
{
    return open_with(console, arguments, redis_client_open);
}

void console_close(struct console *console)
{
    json_object_put(console->matches);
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

/* For a search that has not found exactly one. */
static void explain_search(struct console *console, json_object *ids, const char *text)
{
    json_object_put(console->matches);
    console->matches = cell_count(ids, "matches") ? json_object_get(ids) : NULL;
    if (console->matches)
        error_set(&console->error, "%s", text);
    else if (strlen(text) < VIEW_MIN_ID_PART)
        error_set(&console->error,
                  "no job or submission \"%s\" is known; a part of an id needs %d characters", text,
                  VIEW_MIN_ID_PART);
    else
        error_set(&console->error,
                  "no job or submission \"%s\" is known: it did not come to this Runner, or is "
                  "beyond jobs.history or jobs.history_size",
                  text);
}

char *console_find_submission(struct console *console, const char *text, bool *is_unknown)
{
    json_object *ids = console_view(console, &(struct view){.kind = VIEW_IDS, .id = text});
    size_t count = cell_count(ids, "matches");
    char *id = count == 1 ? xstrdup(cell_text(cell_item(ids, "matches", 0), "submissionId")) : NULL;

    if (is_unknown)
        *is_unknown = ids && count == 0;
    if (ids && !id)
        explain_search(console, ids, text);
    json_object_put(ids);
    return id;
}

/* Behind sudo, the person matters more than the account. */
char *console_operator(void)
{
    const struct passwd *account = getpwuid(getuid());
    const char *user = getenv("SUDO_USER");
    char host[HOST_NAME_MAX + 1] = "";

    gethostname(host, sizeof host - 1);
    if (!user && account)
        user = account->pw_name;
    return user ? xasprintf("%s@%s", user, host) : xasprintf("%u@%s", getuid(), host);
}

enum command_end console_command(struct console *console, struct operator_command command,
                                 char **message)
{
    if (!console->client) {
        *message = xasprintf("%s; nothing was changed", console->error.text);
        return console->config->redis.url ? COMMAND_UNANSWERED : COMMAND_NO_GATEWAY;
    }
    char *by = console_operator();

    command.by = by;
    command.config = console->config;
    enum command_end end = redis_client_command(console->client, &command, message);
    free(by);
    return end;
}

void console_note_gaps(json_object *document, void (*print)(const char *format, ...))
{
    if (json_has(document, "warning"))
        output_complaint("%s", cell_text(document, "warning"));
    if (cell_flag(document, "more"))
        print("There are older ones; --limit 0 shows them all.");
    else if (json_has(document, "keptSince"))
        print("The list is complete only since %s. Redis has dropped older records to make room.",
              clock_format(cell_number(document, "keptSince")).text);
}

enum exit_status console_print_error(const struct console *console)
{
    char *text = console->matches ? view_explain_matches(console->matches, console->error.text)
                                  : text_one_line(console->error.text);

    output_complaints(text);
    if (console->arguments->json) {
        json_object *document = json_new_object();

        json_set_string(document, "error", console->matches ? text : console->error.text);
        json_set(document, "matches",
                 json_object_get(json_member(console->matches, "matches", json_type_array)));
        output_json(document);
    }
    free(text);
    return EXIT_RUN_TIME;
}

static bool read_time(const char *option, const char *text, int64_t *wall_ms)
{
    if (!text || since_parse(text, clock_wall_ms(), wall_ms))
        return true;
    output_complaint("%s takes a duration or a date, such as 90m, 2030-01-31 or "
                     "\"2030-01-31 14:00\", and not \"%s\"",
                     option, text);
    return false;
}

bool console_apply_filters(const struct arguments *arguments, struct view *view)
{
    if (!read_time("--since", arguments->since, &view->since_ms) ||
        !read_time("--until", arguments->until, &view->until_ms))
        return false;
    if (arguments->until && view->until_ms < MAX(view->since_ms, 1)) {
        output_complaint("--until takes a time after that of --since, and not \"%s\"",
                         arguments->until);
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
        explain_search(&console, document, view.id);
        status = console_print_error(&console);
    } else if (!document) {
        status = console_print_error(&console);
    } else if (arguments->json) {
        output_json(json_object_get(document));
    } else {
        print(document);
        console_note_gaps(document, output_line);
    }
    json_object_put(document);
    console_close(&console);
    return status;
}
