/* The commands that control the pool: pause, resume, drain, enable, retry, fail and reload. Each
 * goes to the gateways through Redis, and returns once they have answered. */
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "gateway/cli/commands.h"
#include "gateway/cli/console.h"
#include "gateway/cli/output.h"
#include "protocol/base/buffer.h"
#include "protocol/base/text.h"

#define POLL_EVERY_US 100000

struct remainder {
    int64_t count;
    bool may_grow; /* a claim from before the pause can still bring a job */
};

static struct remainder jobs_left(json_object *overview)
{
    struct remainder left = {.count = cell_number(overview, "heldJobs")};

    for (size_t i = 0; i < cell_count(overview, "instances"); i++)
        left.may_grow |= cell_number(cell_item(overview, "instances", i), "claiming") != 0;
    return left;
}

static struct remainder slots_left(json_object *overview, const char *name)
{
    for (size_t i = 0; i < cell_count(overview, "backends"); i++) {
        json_object *backend = cell_item(overview, "backends", i);

        if (text_equal(cell_text(backend, "name"), name))
            return (struct remainder){.count = cell_number(backend, "busy")};
    }
    return (struct remainder){0};
}

static bool read_remainder(struct console *console, const char *backend, struct remainder *left)
{
    json_object *overview = console_view(console, &(struct view){.kind = VIEW_OVERVIEW});

    if (!overview)
        return false;
    char *setting =
        backend ? xasprintf(CONTROL_DRAIN_PREFIX "%s", backend) : xstrdup(CONTROL_PAUSED);
    bool stands = json_has(json_member(overview, "control", json_type_object), setting);
    bool is_running = cell_count(overview, "instances") > 0;

    *left = backend ? slots_left(overview, backend) : jobs_left(overview);
    free(setting);
    json_object_put(overview);
    if (!is_running)
        return error_set(&console->error, "no gateway is running any more");
    if (!stands)
        return error_set(&console->error, "the %s has been lifted", backend ? "drain" : "pause");
    return true;
}

/* Waits until a drained backend has no busy slot or, with NULL, until a paused pool holds no job,
 * and shows what is left. False, after saying why, if waiting is in vain. */
static bool wait_until_idle(struct console *console, const char *backend)
{
    struct remainder left, shown = {.count = -1};

    while (read_remainder(console, backend, &left)) {
        if (!console->arguments->json &&
            (left.count != shown.count || left.may_grow != shown.may_grow)) {
            output_line("%s: %" PRId64 "%s", backend ? "busy slots" : "jobs held", left.count,
                        left.may_grow ? ", and a claim is still open" : "");
            fflush(stdout);
        }
        if (left.count == 0 && !left.may_grow)
            return true;
        shown = left;
        usleep(POLL_EVERY_US);
    }
    output_complaint("gave up waiting: %s", console->error.text);
    return false;
}

static const char *const outcomes[] = {
    [COMMAND_OBEYED] = "obeyed",
    [COMMAND_REFUSED] = "refused",
    [COMMAND_NO_GATEWAY] = "noGateway",
    [COMMAND_UNANSWERED] = "unanswered",
};

static void add_once(struct string_list *names, const char *name)
{
    if (!string_list_has(names, name))
        string_list_add(names, name);
}

/* As {name, group}. The running gateways know best, and else the configuration. */
static json_object *list_backends(struct console *console)
{
    json_object *overview = console_view(console, &(struct view){.kind = VIEW_OVERVIEW});
    bool is_running = cell_count(overview, "backends") > 0;
    json_object *backends =
        is_running ? json_object_get(json_member(overview, "backends", json_type_array))
                   : json_new_array();

    for (size_t i = 0; !is_running && i < console->config->backend_count; i++) {
        json_object *backend = json_new_object();

        json_set_string(backend, "name", console->config->backends[i].name);
        json_set_string(backend, "group", console->config->backends[i].group);
        json_append(backends, backend);
    }
    json_object_put(overview);
    return backends;
}

/* False if no backend has that value. */
static bool add_matches(struct string_list *names, json_object *backends, const char *field,
                        const char *value)
{
    bool has_match = false;

    for (size_t i = 0; i < json_object_array_length(backends); i++) {
        json_object *backend = json_object_array_get_idx(backends, i);

        if (text_equal(json_member_string(backend, field), value)) {
            add_once(names, cell_text(backend, "name"));
            has_match = true;
        }
    }
    return has_match;
}

/* A word is a backend's name, or else a group's. Words that are neither go first, so that their
 * refusal comes before anything has changed. */
static struct string_list find_backends(struct console *console)
{
    json_object *backends = list_backends(console);
    struct string_list names = {0}, known = {0};

    for (char *const *word = console->arguments->operands; *word; word++)
        if (!add_matches(&known, backends, "name", *word) &&
            !add_matches(&known, backends, "group", *word))
            add_once(&names, *word);
    for (size_t i = 0; i < known.count; i++)
        string_list_add(&names, known.items[i]);
    string_list_clear(&known);
    json_object_put(backends);
    return names;
}

/* Gives the command for each target, or once if there is none, and stops at one that goes wrong. */
static enum command_end send_to_each(struct console *console, struct operator_command command,
                                     const struct string_list *targets, struct buffer *messages)
{
    enum command_end end;
    size_t sent = 0;

    do {
        char *message;

        command.target = targets->count ? targets->items[sent] : NULL;
        end = console_command(console, command, &message);
        buffer_printf(messages, "%s%s", sent ? "\n" : "", message);
        free(message);
    } while (++sent < targets->count && console->client &&
             (end == COMMAND_OBEYED || end == COMMAND_NO_GATEWAY));
    return end;
}

static bool wait_for_each(struct console *console, const struct string_list *backends)
{
    for (size_t i = 0; i < backends->count; i++)
        if (!wait_until_idle(console, backends->items[i]))
            return false;
    return backends->count || wait_until_idle(console, NULL);
}

static enum exit_status run_command(const struct arguments *arguments, enum command_action action)
{
    struct operator_command command = {action, .reason = arguments->reason};
    bool is_for_backends = action == COMMAND_DRAIN || action == COMMAND_ENABLE;
    struct string_list targets = {0};
    struct buffer messages = {0};
    struct console console;

    if ((arguments->until && !console_parse_deadline(arguments->until, &command.until_ms)) ||
        !console_open_live(&console, arguments))
        return EXIT_USAGE;
    if (is_for_backends)
        targets = find_backends(&console);
    else if (arguments->operands[0])
        string_list_add(&targets, arguments->operands[0]);
    enum command_end end = send_to_each(&console, command, &targets, &messages);
    bool is_done = end == COMMAND_OBEYED;
    json_object *document = json_new_object();

    json_set_string(document, "action", command_action_name(action));
    json_set_string(document, "target", arguments->operands[0]);
    if (is_for_backends &&
        (targets.count > 1 || !string_list_has(&targets, arguments->operands[0])))
        json_set(document, "backends", json_new_strings(&targets));
    json_set_string(document, "outcome", outcomes[end]);
    json_set_string(document, "message", buffer_text(&messages));
    if (!is_done)
        output_complaints(buffer_text(&messages));
    else if (!arguments->json)
        output_text(buffer_text(&messages));
    if (arguments->wait) {
        is_done = is_done && wait_for_each(&console, &targets);
        json_set_bool(document, "idle", is_done);
    }
    if (arguments->json)
        output_json(json_object_get(document));
    json_object_put(document);
    string_list_clear(&targets);
    buffer_clear(&messages);
    console_close(&console);
    return is_done ? EXIT_DONE : EXIT_RUN_TIME;
}

enum exit_status command_pause(const struct arguments *arguments)
{
    return run_command(arguments, COMMAND_PAUSE);
}

enum exit_status command_resume(const struct arguments *arguments)
{
    return run_command(arguments, COMMAND_RESUME);
}

enum exit_status command_drain(const struct arguments *arguments)
{
    return run_command(arguments, COMMAND_DRAIN);
}

enum exit_status command_enable(const struct arguments *arguments)
{
    return run_command(arguments, COMMAND_ENABLE);
}

enum exit_status command_retry(const struct arguments *arguments)
{
    return run_command(arguments, COMMAND_RETRY);
}

enum exit_status command_fail(const struct arguments *arguments)
{
    return run_command(arguments, COMMAND_FAIL);
}

enum exit_status command_reload(const struct arguments *arguments)
{
    return run_command(arguments, COMMAND_RELOAD);
}
