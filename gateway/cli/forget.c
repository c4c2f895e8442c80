/* The commands that change the records of finished submissions: `dismiss` and `forget`. */
#include "gateway/redis/forget.h"

#include "gateway/cli/console.h"
#include "gateway/cli/output.h"
#include "gateway/redis/journal.h"

/* Prints how it went for one submission, and adds that to the list for --json. */
static void tell(const struct arguments *arguments, json_object *list, const char *target,
                 bool is_done, const char *message)
{
    json_object *item = json_new_object();

    json_set_string(item, "target", target);
    json_set_bool(item, "done", is_done);
    json_set_string(item, "message", message);
    json_append(list, item);
    if (!is_done)
        output_complaints(message);
    else if (!arguments->json)
        output_text(message);
}

/* Takes the list over. */
static enum exit_status conclude(const struct arguments *arguments, json_object *list)
{
    json_object *document = json_new_object();
    bool are_done = true;

    json_set(document, "submissions", list);
    for (size_t i = 0; i < json_object_array_length(list); i++)
        are_done &= cell_flag(json_object_array_get_idx(list, i), "done");
    if (arguments->json)
        output_json(json_object_get(document));
    json_object_put(document);
    return are_done ? EXIT_DONE : EXIT_RUN_TIME;
}

enum exit_status command_dismiss(const struct arguments *arguments)
{
    struct console console;

    if (!console_open_live(&console, arguments))
        return EXIT_USAGE;
    json_object *list = json_new_array();

    for (char *const *id = arguments->operands; *id; id++) {
        struct operator_command command = {
            .action = COMMAND_DISMISS, .target = *id, .reason = arguments->reason};
        char *message;
        enum command_end end = console_command(&console, command, &message);

        tell(arguments, list, *id, end == COMMAND_OBEYED, message);
        free(message);
    }
    console_close(&console);
    return conclude(arguments, list);
}

/* An id without a history is taken as it is, since an event can outlast the history. Nothing is
 * erased if one of them is in doubt. */
static bool find_all(struct console *console, struct string_list *ids)
{
    for (char *const *text = console->arguments->operands; *text; text++) {
        bool is_unknown;
        char *id = console_find_submission(console, *text, &is_unknown);

        if (!id && (!is_unknown || !**text))
            return false;
        if (!string_list_has(ids, id ? id : *text))
            string_list_add(ids, id ? id : *text);
        free(id);
    }
    return true;
}

static bool record(struct console *console, size_t count)
{
    char *target = xasprintf("%zu submission%s", count, count == 1 ? "" : "s");
    char *by = console_operator();
    bool ok = journal_add_order(console->client, (struct journal_order){"forget", target, by, NULL},
                                &console->error);

    free(by);
    free(target);
    return ok;
}

static bool erase_all(struct console *console, const struct string_list *ids,
                      struct forgetting *forgetting)
{
    struct error *error = &console->error;
    size_t count = 0;
    bool ok = true;

    for (size_t i = 0; ok && i < ids->count; i++)
        ok = forget_submission(console->client, forgetting, ids->items[i], error);
    ok = ok && forget_entries(console->client, forgetting, error);
    for (size_t i = 0; i < ids->count; i++)
        count += string_list_has(&forgetting->erased, ids->items[i]);
    ok = ok && (!count || record(console, count)) &&
         (console->config->redis.url || forget_on_disk(console->client, error));
    return ok || error_prefix(error,
                              "not all is erased yet, so run this again with the whole ids; Redis");
}

static enum exit_status tell_all(const struct console *console, const struct string_list *ids,
                                 const struct forgetting *forgetting)
{
    const struct arguments *arguments = console->arguments;
    json_object *list = json_new_array();

    for (size_t i = 0; i < ids->count; i++) {
        const char *id = ids->items[i];
        bool is_erased = string_list_has(&forgetting->erased, id);
        char *message =
            is_erased ? xasprintf("submission %s is forgotten", id)
            : string_list_has(&forgetting->held, id)
                ? xasprintf("submission %s is being judged; forget it once that has ended", id)
                : xasprintf("nothing is kept about \"%s\"", id);

        tell(arguments, list, id, is_erased, message);
        free(message);
    }
    if (console->config->redis.url && forgetting->erased.count && !arguments->json)
        output_line("Redis's files have the data until they are rewritten, as by BGREWRITEAOF.");
    return conclude(arguments, list);
}

enum exit_status command_forget(const struct arguments *arguments)
{
    struct forgetting forgetting = {0};
    struct string_list ids = {0};
    struct console console;

    if (!console_open_live(&console, arguments))
        return EXIT_USAGE;
    enum exit_status status = find_all(&console, &ids) && erase_all(&console, &ids, &forgetting)
                                  ? tell_all(&console, &ids, &forgetting)
                                  : console_print_error(&console);

    forgetting_clear(&forgetting);
    string_list_clear(&ids);
    console_close(&console);
    return status;
}
