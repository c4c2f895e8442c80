/* `rejudge`: selects submissions from the history, asks the operator, has them rejudged, and shows
 * the old and the new verdicts. */
#include <string.h>
#include <unistd.h>

#include "gateway/cli/output.h"
#include "gateway/cli/rejudging.h"
#include "gateway/cli/selection.h"
#include "gateway/redis/journal.h"
#include "protocol/base/buffer.h"
#include "protocol/base/text.h"

#define MAX_SELECTION_BYTES 500
#define MAX_LOGIN_BYTES 1024

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static void add_option(struct buffer *text, const char *name, const char *value)
{
    if (value)
        buffer_printf(text, "%s%s%s%s", text->length ? " " : "", name, *value ? " " : "", value);
}

/* It goes into the journal, so ids are only there as a digest, which `forget` need not find. */
static char *describe_selection(const struct arguments *arguments)
{
    struct buffer text = {0}, ids = {0};

    for (char *const *id = arguments->operands; *id; id++)
        buffer_printf(&ids, "%s ", *id);
    if (ids.length)
        buffer_printf(&text, "by id (list %.8s)", sha256_of(ids.data, ids.length).hex);
    add_option(&text, "--failed", arguments->failed ? "" : NULL);
    add_option(&text, "--backend", arguments->backend);
    add_option(&text, "--verdict", arguments->verdict);
    add_option(&text, "--language", arguments->language);
    add_option(&text, "--since", arguments->since);
    add_option(&text, "--until", arguments->until);

    char *clean = text_clean(buffer_text(&text), text.length, MAX_SELECTION_BYTES);
    buffer_clear(&ids);
    buffer_clear(&text);
    return clean;
}

/* --failed leaves out what the Server has requeued, what is being judged, and what was dismissed.
 */
static bool plan(struct rejudging *rejudging, json_object *selected)
{
    json_object *results = json_new_array();

    for (size_t i = 0; i < cell_count(selected, "submissions"); i++) {
        json_object *result = cell_item(selected, "submissions", i);
        json_object *failure = json_member(result, "failure", json_type_object);

        if (!rejudging->console->arguments->failed ||
            text_equal(cell_text(failure, "now"), "needsRejudge"))
            json_append(results, json_object_get(result));
    }
    bool ok = rejudging_plan(rejudging, results);
    json_object_put(results);
    return ok;
}

static void print_plan(const struct rejudging *rejudging, FILE *stream)
{
    json_object *results = json_new_array();
    size_t begun = 0;

    for (size_t i = 0; i < rejudging->count; i++) {
        json_append(results, json_object_get(rejudging->items[i].old));
        begun += rejudging->items[i].has_note;
    }
    results_print(results, stream);
    fprintf(stream, "\n%zu submission%s to rejudge.\n", rejudging->count, plural(rejudging->count));
    if (begun)
        fprintf(stream,
                "A rejudge that did not finish has begun %zu of them. None is sent twice.\n",
                begun);
    json_object_put(results);
}

static bool is_confirmed(struct error *error)
{
    char answer[16] = "";

    fflush(stdout);
    fputs("Rejudge them? [y/N] ", stderr);
    if (!fgets(answer, sizeof answer, stdin)) {
        fputc('\n', stderr);
        return error_set(error,
                         "nothing was rejudged, since no answer came; --yes skips the question");
    }
    answer[strcspn(answer, " \r\n")] = '\0';
    return strcasecmp(answer, "y") == 0 || strcasecmp(answer, "yes") == 0 ||
           error_set(error, "nothing was rejudged");
}

static void print_json(const struct rejudging *rejudging, json_object *selected, const char *error)
{
    json_object *document = json_new_object(), *rows = json_new_array();

    for (size_t i = 0; i < rejudging->count; i++) {
        const struct rejudge *item = &rejudging->items[i];
        json_object *row = result_for_programs(item->old);

        json_set_string(row, "newVerdict", json_member_string(item->new, "verdict"));
        json_set(row, "newScore", json_object_get(json_object_object_get(item->new, "score")));
        json_set_string(row, "newBackend", json_member_string(item->new, "backend"));
        json_set_string(row, "remark", item->remark);
        json_append(rows, row);
    }
    json_set(document, "submissions", rows);
    json_set(document, "keptSince", json_object_get(json_object_object_get(selected, "keptSince")));
    json_set_string(document, "error", error);
    output_json(document);
}

static void print_outcome(const struct rejudging *rejudging)
{
    static const char *const headings[] = {"SUBMISSION",  "OLD VERDICT", "SCORE",   "BACKEND",
                                           "NEW VERDICT", "SCORE",       "BACKEND", "NOTE"};
    struct string_list cells = {0};
    size_t judged = 0, changed = 0;

    cells_add(&cells, headings, COUNT_OF(headings));
    for (size_t i = 0; i < rejudging->count; i++) {
        const struct rejudge *item = &rejudging->items[i];
        bool is_judged = json_has(item->new, "verdict");
        bool is_changed = is_judged && result_has_changed(item->old, item->new);

        string_list_add(&cells, cell_text(item->old, "submissionId"));
        result_add_cells(&cells, item->old);
        string_list_add(&cells, cell_text(item->old, "backend"));
        if (item->new)
            result_add_cells(&cells, item->new);
        else
            cells_add(&cells, (const char *[]){"(none)", ""}, 2);
        string_list_add(&cells, cell_text(item->new, "backend"));
        string_list_add(&cells, item->remark ? item->remark : is_changed ? "changed" : "");
        judged += is_judged;
        changed += is_changed;
    }
    output_line("%s", "");
    output_table(&cells, COUNT_OF(headings));
    output_line("%s", "");
    output_line("Rejudged %zu of %zu: %zu changed, %zu stayed the same.", judged, rejudging->count,
                changed, judged - changed);
}

static bool have_verdicts(const struct rejudging *rejudging)
{
    for (size_t i = 0; i < rejudging->count; i++)
        if (!json_has(rejudging->items[i].new, "verdict"))
            return false;
    return true;
}

static bool is_gateway_running(struct console *console)
{
    json_object *overview = console_view(console, &(struct view){.kind = VIEW_OVERVIEW});
    bool is_running = cell_count(overview, "instances") > 0;

    if (overview && !is_running)
        error_set(&console->error, "no gateway is running, so nothing was rejudged");
    json_object_put(overview);
    return is_running;
}

static bool record(const struct rejudging *rejudging)
{
    char *target = xasprintf("%zu submission%s", rejudging->count, plural(rejudging->count));
    char *by = console_operator();
    bool ok = journal_add_order(rejudging->console->client,
                                (struct journal_order){"rejudge", target, by, rejudging->selection},
                                &rejudging->console->error);

    free(by);
    free(target);
    return ok;
}

/* So that a command which `failures` or a finding gives can be pasted as it is. */
static bool ask_login(char *login, int size, struct error *error)
{
    fputs("A manager's login on the Server: ", stderr);
    if (!fgets(login, size, stdin))
        *login = '\0';
    login[strcspn(login, "\r\n")] = '\0';
    return *login || error_set(error, "nothing was rejudged, since no login was given");
}

static bool sign_in_and_run(struct rejudging *rejudging, const struct server_config *server)
{
    const struct arguments *arguments = rejudging->console->arguments;
    struct error *error = &rejudging->console->error;
    char typed[MAX_LOGIN_BYTES];
    const char *login = arguments->login ? arguments->login : typed;

    if (!arguments->login && !ask_login(typed, sizeof typed, error))
        return false;
    char *password = password_get(login, arguments->password_file, error);
    struct manager manager;
    struct waiter waiter;

    if (!password)
        return false;
    waiter_open(&waiter);
    manager_open(&manager, &waiter, server, login, password);
    rejudging->manager = &manager;

    bool ok =
        manager_sign_in(&manager, error) && record(rejudging) &&
        (rejudging_run(rejudging) ||
         error_prefix(error, "the rejudge is unfinished, and the same command goes on with it"));

    rejudging->manager = NULL;
    manager_close(&manager);
    waiter_close(&waiter);
    password_free(password);
    return ok;
}

static enum exit_status carry_out(struct rejudging *rejudging, json_object *selected,
                                  const struct server_config *server)
{
    struct console *console = rejudging->console;
    const struct arguments *arguments = console->arguments;

    if (!arguments->json || !arguments->yes)
        print_plan(rejudging, arguments->json ? stderr : stdout);
    console_note_gaps(selected, output_complaint);
    fflush(stdout);
    bool ok = is_gateway_running(console) && (arguments->yes || is_confirmed(&console->error)) &&
              sign_in_and_run(rejudging, server);

    if (arguments->json)
        print_json(rejudging, selected, ok ? NULL : console->error.text);
    else if (ok)
        print_outcome(rejudging);
    fflush(stdout);
    ok = ok && rejudging_finish(rejudging);
    if (!ok)
        output_complaint("%s", console->error.text);
    return ok && have_verdicts(rejudging) ? EXIT_DONE : EXIT_RUN_TIME;
}

static void only_list(const struct rejudging *rejudging, json_object *selected)
{
    const struct arguments *arguments = rejudging->console->arguments;

    if (arguments->json) {
        print_json(rejudging, selected, NULL);
        return;
    }
    if (rejudging->count)
        print_plan(rejudging, stdout);
    else if (cell_count(selected, "submissions"))
        output_line("None of the failures needs a rejudge; see aj-gateway failures.");
    else
        selection_explain_none(arguments, selected);
    console_note_gaps(selected, output_line);
}

/* `server` is NULL for a dry run. */
static enum exit_status rejudge(struct console *console, struct view view,
                                const struct server_config *server)
{
    struct rejudging rejudging = {console, .selection = describe_selection(console->arguments)};
    json_object *selected = selection_read(console, view);
    enum exit_status status = EXIT_DONE;

    if (!selected || !plan(&rejudging, selected))
        status = console_print_error(console);
    else if (server && rejudging.count)
        status = carry_out(&rejudging, selected, server);
    else
        only_list(&rejudging, selected);
    json_object_put(selected);
    rejudging_clear(&rejudging);
    return status;
}

enum exit_status command_rejudge(const struct arguments *arguments)
{
    struct view view = {0};
    struct console console;

    if (!selection_is_given(arguments)) {
        output_complaint("say what to rejudge: give ids, or a filter such as --failed");
        return EXIT_USAGE;
    }
    if (!arguments->dry_run && !arguments->login && !isatty(STDIN_FILENO)) {
        output_complaint("add --login NAME, a manager's account on the Server, or --dry-run");
        return EXIT_USAGE;
    }
    if (!console_apply_filters(arguments, &view))
        return EXIT_USAGE;

    struct config *config = arguments->dry_run ? NULL : command_load_config(arguments);
    enum exit_status status = EXIT_USAGE;

    if (arguments->dry_run ? console_open(&console, arguments)
                           : config && console_open_live(&console, arguments)) {
        status = rejudge(&console, view, config ? &config->server : NULL);
        console_close(&console);
    }
    config_free(config);
    return status;
}
