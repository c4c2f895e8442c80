/* `events`: what has happened, and with --follow what happens next. */
#include <inttypes.h>
#include <stdio.h>

#include "gateway/cli/console.h"
#include "gateway/cli/output.h"
#include "protocol/base/buffer.h"
#include "protocol/base/text.h"

#define USUAL_LIMIT 50

/* The widths are fixed, since lines to come cannot be measured. A job's id has 36 characters. */
#define LINE_FORMAT "%-24s  %-7s  %-36s  %-10s  %s"

static void add_detail(struct buffer *details, const char *label, const char *text)
{
    if (*text)
        buffer_printf(details, "%s%s%s", details->length ? ": " : "", label, text);
}

static void print_event(json_object *event)
{
    const char *kind = cell_text(event, "event");
    bool is_job = text_equal(kind, "job");
    bool is_command = text_equal(kind, "order");
    const char *subject = is_job ? "jobId" : is_command ? "target" : "backend";
    bool is_finding = text_equal(kind, "finding");
    struct buffer details = {0};

    add_detail(&details, "by ", cell_text(event, "by"));
    add_detail(&details, "", cell_text(event, "reason"));
    output_line(LINE_FORMAT, clock_format(cell_number(event, "at")).text, kind,
                cell_text(event, is_finding ? "kind" : subject),
                cell_text(event, is_command ? "action" : "state"), buffer_text(&details));
    buffer_clear(&details);
}

static void print_each(json_object *events, bool as_json, bool no_jobs)
{
    for (size_t i = 0; i < json_object_array_length(events); i++) {
        json_object *event = json_object_array_get_idx(events, i);

        if (no_jobs && text_equal(cell_text(event, "event"), "job"))
            continue;
        if (as_json)
            output_json(json_object_get(event));
        else
            print_event(event);
    }
}

static void print_events(json_object *view)
{
    output_line(LINE_FORMAT, "TIME", "EVENT", "SUBJECT", "WHAT", "DETAILS");
    print_each(json_member(view, "events", json_type_array), false, false);
}

/* Returns only once nobody reads the output. */
static void keep_printing(struct console *console, char **cursor)
{
    bool has_redis = true;

    while (fflush(stdout) == 0 && !ferror(stdout)) {
        json_object *events = redis_client_await_events(console->client, cursor, &console->error);

        if (!events && has_redis)
            output_complaint("waiting for Redis to come back: %s", console->error.text);
        else if (events && !has_redis)
            output_complaint("Redis is back");
        has_redis = events != NULL;
        if (events)
            print_each(events, console->arguments->json, console->arguments->no_jobs);
        json_object_put(events);
    }
}

static enum exit_status follow(struct console *console, const struct view *view)
{
    json_object *past = console_view(console, view);
    size_t count = cell_count(past, "events");

    if (!past)
        return console_print_error(console);
    char *cursor = count ? xstrdup(cell_text(cell_item(past, "events", count - 1), "id"))
                         : xasprintf("%" PRId64 "-0", view->since_ms);

    if (console->arguments->json)
        print_each(json_member(past, "events", json_type_array), true, false);
    else
        print_events(past);
    if (json_has(past, "keptSince"))
        console_note_gaps(past, output_complaint);
    json_object_put(past);
    keep_printing(console, &cursor);
    free(cursor);
    return EXIT_RUN_TIME;
}

enum exit_status command_events(const struct arguments *arguments)
{
    struct view view = {.kind = arguments->no_jobs ? VIEW_JOURNAL : VIEW_EVENTS,
                        .limit = arguments->since ? 0 : USUAL_LIMIT};
    struct console console;

    if (!arguments->follow)
        return console_show(arguments, view, print_events);
    if (arguments->until) {
        output_complaint("--follow has no end, so it takes no --until");
        return EXIT_USAGE;
    }
    if (!console_apply_filters(arguments, &view) || !console_open_live(&console, arguments))
        return EXIT_USAGE;
    enum exit_status status = follow(&console, &view);
    console_close(&console);
    return status;
}
