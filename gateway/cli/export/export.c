/* `export`: takes a grader's problems to a bundle or to the Server, one at a time. A failure with
 * one problem is noted in its row, and the others go on. */
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "adapters/grader.h"
#include "gateway/cli/export/destination.h"
#include "gateway/cli/export/problem_source.h"
#include "gateway/cli/output.h"
#include "protocol/base/json.h"
#include "protocol/base/text.h"
#include "protocol/base/worker.h"

struct export_state {
    struct problem_source *source; /* reached */
    struct draft_setup drafts;
    const char *folder; /* for the drafts' files */
    struct destination destination;
    json_object *rows; /* gets {id, slug, name, statement, result, error} for each problem */
};

static const char *const format_names[] = {
    [STATEMENT_NONE] = "none",
    [STATEMENT_PDF] = "pdf",
    [STATEMENT_HTML] = "html",
    [STATEMENT_MARKDOWN] = "markdown",
};

static bool claim_slug(struct export_state *export, const struct draft *draft, const char *id,
                       struct error *error)
{
    const char *rival = destination_claim_slug(&export->destination, draft, id);

    return !rival ||
           error_set(error, "\"%s\" has the same slug; export this one with --only and --prefix",
                     rival);
}

/* A probe tells one bad statement from a judge that has gone. */
static enum push_result note_failure(struct export_state *export, struct error *error)
{
    struct error outage;

    if (problem_source_reach(export->source, &outage))
        return PUSH_FAILED;
    *error = outage;
    return PUSH_STOPPED;
}

static enum push_result deliver(struct export_state *export, const struct draft *draft,
                                struct error *error)
{
    enum push_result result = destination_deliver(&export->destination, draft, error);

    if (result != PUSH_FAILED || !export->destination.bundle)
        return result;
    struct error full = *error;

    error_set(error, "%s; choose fewer problems with --only, or use --push", full.text);
    return PUSH_STOPPED;
}

static enum push_result fetch_and_deliver(struct export_state *export,
                                          const struct catalog_entry *entry, struct draft *draft,
                                          struct error *error)
{
    char *path = xasprintf("%s/statement", export->folder);
    struct statement statement = {.problem = entry->id, .path = path};
    enum push_result result;

    if (!claim_slug(export, draft, entry->id, error))
        result = PUSH_FAILED;
    else if (!problem_source_fetch(export->source, &statement, error))
        result = note_failure(export, error);
    else if (!draft_add_statement(draft, entry, &statement, export->folder, error))
        result = PUSH_STOPPED;
    else
        result = deliver(export, draft, error);
    unlink(path);
    free(path);
    return result;
}

/* False if the export cannot go on. */
static bool export_problem(struct export_state *export, const struct catalog_entry *entry,
                           struct error *error)
{
    json_object *row = json_new_object();
    struct draft draft;

    draft_init(&draft, &export->drafts, entry);
    enum push_result result = fetch_and_deliver(export, entry, &draft, error);
    bool failed = result == PUSH_FAILED || result == PUSH_STOPPED;

    json_set_string(row, "id", entry->id);
    json_set_string(row, "slug", draft.slug);
    json_set_string(row, "name", draft.name);
    json_set_string(row, "statement", failed ? NULL : format_names[draft.format]);
    json_set_string(row, "result", destination_result_name(&export->destination, result));
    json_set_string(row, "error", failed ? error->text : NULL);
    json_append(export->rows, row);
    draft_clear(&draft);
    return result != PUSH_STOPPED;
}

#define SEPARATORS ", \t\r\n"
#define DIGITS "0123456789"

typedef bool match_fn(const char *item, const char *id);

static bool is_number(const char *text)
{
    return text_is_made_of(text, DIGITS, 18);
}

static bool is_in_range(const char *item, const char *id)
{
    const char *dash = item + strspn(item, DIGITS);

    if (dash == item || *dash != '-' || !is_number(dash + 1) || !is_number(id))
        return false;
    long long number = strtoll(id, NULL, 10);

    return strtoll(item, NULL, 10) <= number && number <= strtoll(dash + 1, NULL, 10);
}

static bool fits_pattern(const char *item, const char *id)
{
    return fnmatch(item, id, FNM_CASEFOLD) == 0;
}

/* The first reading of the item that matches anything is the one that counts. */
static bool mark_item(const struct catalog *catalog, const char *item, bool *chosen)
{
    static match_fn *const readings[] = {text_equal, is_in_range, fits_pattern};
    bool found = false;

    for (size_t reading = 0; reading < COUNT_OF(readings) && !found; reading++)
        for (size_t i = 0; i < catalog->count; i++)
            if (readings[reading](item, catalog->entries[i].id))
                chosen[i] = found = true;
    return found;
}

/* Each of `lists` has items between commas or white space: an id, a range of numbers such as
 * 100-199, or a shell pattern. Letter case counts only where an id matches exactly. With no lists,
 * every problem is chosen. An item that matches nothing is an error.
 *
 * `chosen` has a place for each entry of the catalog, and starts out false. */
static bool mark_selected(const struct catalog *catalog, const struct string_list *lists,
                          bool *chosen, struct error *error)
{
    char *items = string_list_join(lists, ",");
    char *rest;
    char *item = strtok_r(items, SEPARATORS, &rest);
    bool ok = item || !lists->count || error_set(error, "--only names no problem");

    for (size_t i = 0; !lists->count && i < catalog->count; i++)
        chosen[i] = true;
    for (; ok && item; item = strtok_r(NULL, SEPARATORS, &rest))
        if (!mark_item(catalog, item, chosen))
            ok = error_set(error, "none of the judge's %zu problems matches \"%s\"", catalog->count,
                           item);
    free(items);
    return ok;
}

static void print_problems(json_object *rows)
{
    static const struct {
        const char *heading, *member;
    } columns[] = {{"ID", "id"},
                   {"SLUG", "slug"},
                   {"STATEMENT", "statement"},
                   {"RESULT", "result"},
                   {"NAME", "name"}};
    struct string_list cells = {0};

    for (size_t column = 0; column < COUNT_OF(columns); column++)
        string_list_add(&cells, columns[column].heading);
    for (size_t i = 0; i < json_object_array_length(rows); i++)
        for (size_t column = 0; column < COUNT_OF(columns); column++) {
            const char *text =
                json_member_string(json_object_array_get_idx(rows, i), columns[column].member);

            string_list_add(&cells, text ? text : "-");
        }
    output_table(&cells, COUNT_OF(columns));
    output_line("%s", "");
    for (size_t i = 0; i < json_object_array_length(rows); i++) {
        json_object *row = json_object_array_get_idx(rows, i);

        if (json_has(row, "error"))
            output_line("%s: %s", json_member_string(row, "id"), json_member_string(row, "error"));
    }
}

/* Prints for people what `export --json` would print. */
static void print_report(json_object *report)
{
    json_object *rows = json_member(report, "problems", json_type_array);
    json_object *languages = json_member(report, "languages", json_type_array);

    if (!json_object_array_length(rows))
        return;
    print_problems(rows);
    report_print_totals(report);
    if (json_object_array_length(languages))
        output_line("An assignment's Configuration can offer {\"languages\":%s}",
                    json_print(languages));
}

struct export_command {
    const struct arguments *arguments;
    struct config *config;
    const struct backend_config *backend;
    struct waiter waiter;
    struct problem_source source;
    struct catalog catalog;
    struct export_state export;
    json_object *report;
    bool misused;
};

/* All that can be refused before anything is asked of the judge or the Server. */
static bool prepare(struct export_command *command, struct error *error)
{
    const struct arguments *arguments = command->arguments;
    const char *name = arguments->operands[0];

    if (!destination_check_options(arguments, error))
        return false;
    command->backend = problem_source_find(command->config, name, error);
    if (!command->backend)
        return false;
    command->export.drafts = (struct draft_setup){
        .judge = name,
        .prefix = arguments->prefix ? arguments->prefix : name,
        .type = problem_source_type(command->backend),
        .external = command->config->runner.external,
    };
    char *bundle = xasprintf("%s-problems.zip", name);
    bool ok = destination_prepare(&command->export.destination, arguments, bundle, error);

    free(bundle);
    return ok;
}

static bool export_chosen(struct export_command *command, const bool *chosen, struct error *error)
{
    const struct catalog *catalog = &command->catalog;
    size_t total = 0;
    size_t done = 0;
    bool ok = true;

    for (size_t i = 0; i < catalog->count; i++)
        total += chosen[i];
    for (size_t i = 0; ok && i < catalog->count; i++) {
        if (!chosen[i])
            continue;
        progress_show(done++, total, catalog->entries[i].id);
        ok = export_problem(&command->export, &catalog->entries[i], error);
    }
    progress_erase();
    return ok && destination_finish(&command->export.destination, command->report, error);
}

static bool export_catalog(struct export_command *command, struct error *error)
{
    struct export_state *export = &command->export;
    struct catalog *catalog = &command->catalog;

    command->misused = !export->source->judge->calls->list_problems;
    if (command->misused)
        return error_set(error, "%s cannot list its judge's problems; a `command` needs `list`",
                         command->backend->name);
    if (!destination_open(&export->destination, &command->waiter, command->config,
                          command->arguments->login, error) ||
        !problem_source_reach(export->source, error) ||
        !problem_source_list(export->source, catalog, error))
        return false;
    if (!catalog->count)
        return error_set(error, "%s shows no problems", command->backend->name);
    json_set(command->report, "languages",
             problem_source_languages(command->backend, export->source->judge, catalog));
    bool *chosen = xcalloc(catalog->count, sizeof *chosen);

    command->misused = !mark_selected(catalog, &command->arguments->only, chosen, error);
    bool ok = !command->misused && export_chosen(command, chosen, error);

    free(chosen);
    return ok;
}

static bool run(struct export_command *command, struct error *error)
{
    char *folder = file_make_temporary_folder(error);

    if (!folder)
        return false;
    waiter_open(&command->waiter);
    problem_source_open(&command->source, &command->waiter, command->config, command->backend,
                        folder);
    command->export.source = &command->source;
    command->export.folder = folder;
    bool ok = export_catalog(command, error);

    destination_close(&command->export.destination);
    problem_source_close(&command->source);
    worker_remove_tree(command->waiter.loop, folder);
    waiter_close(&command->waiter);
    free(folder);
    return ok;
}

static enum exit_status run_and_report(struct export_command *command)
{
    json_object *report = command->report;
    struct error error;

    if (adapter_warns(command->backend->adapter, command->backend->options, &error))
        json_set_string(report, "warning", error.text);
    json_set_string(report, "backend", command->export.drafts.judge);
    json_set_string(report, "type", command->export.drafts.type);
    json_set(report, "languages", json_new_array());
    json_set(report, "problems", json_object_get(command->export.rows));
    bool finished = run(command, &error);
    bool ok = finished && !report_count_results(report, "failed");

    json_set_bool(report, "ok", ok);
    json_set_string(report, "error", finished ? NULL : error.text);
    if (!command->arguments->json)
        print_report(report);
    else if (!command->misused)
        output_json(json_object_get(report));
    if (!finished)
        output_complaint("%s", error.text);
    if (command->misused)
        return EXIT_USAGE;
    return ok ? EXIT_DONE : EXIT_RUN_TIME;
}

enum exit_status command_export(const struct arguments *arguments)
{
    struct export_command command = {.arguments = arguments,
                                     .config = command_load_config(arguments)};
    enum exit_status status = EXIT_USAGE;
    struct error error;

    if (!command.config)
        return EXIT_USAGE;
    command.report = json_new_object();
    command.export.rows = json_new_array();
    if (prepare(&command, &error))
        status = run_and_report(&command);
    else
        output_complaint("%s", error.text);

    json_object_put(command.export.rows);
    json_object_put(command.report);
    destination_clear(&command.export.destination);
    catalog_clear(&command.catalog);
    config_free(command.config);
    return status;
}
