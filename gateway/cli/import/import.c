/* `import`: converts other systems' problems, proves them, and takes them where `export` would, one
 * at a time. A failure with one problem is noted in its row, and the others go on. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <zip.h>

#include "adapters/formats/foreign_files.h"
#include "adapters/formats/formats.h"
#include "adapters/formats/html.h"
#include "gateway/cli/export/destination.h"
#include "gateway/cli/import/packaging.h"
#include "gateway/cli/output.h"
#include "gateway/config/quantity.h"
#include "protocol/base/file.h"
#include "protocol/base/worker.h"

#define DEFAULT_BUNDLE "imported-problems.zip"

struct import_command {
    const struct arguments *arguments;
    struct config *config; /* NULL without one */
    struct package_limits defaults;
    struct destination destination;
    struct problem_search search;
    struct waiter waiter;
    struct prover prover; /* its pool is NULL without an executor */
    char *folder;
    json_object *report;
    struct error *error; /* why the import has stopped */
};

/* Replaces `to` whole, or not at all. */
static bool copy_file(const char *from, const char *to, struct error *error)
{
    char *partial = xasprintf("%s.%d.partial", to, (int)getpid());
    int fd = open(partial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    bool ok = fd >= 0 ? file_copy_to(from, fd, error) : error_errno(error, "cannot create it");

    if (fd >= 0 && (close(fd) != 0 || (ok && rename(partial, to) != 0)))
        ok = error_errno(error, "cannot write");
    if (!ok)
        unlink(partial);
    free(partial);
    return ok || error_prefix(error, "%s", to);
}

static void prefer_markdown(struct foreign_problem *problem)
{
    struct buffer html = {0};
    struct error too_large;
    char *markdown =
        problem->statement_format == FOREIGN_HTML && problem->statement &&
                file_read(problem->statement, FOREIGN_MAX_TEXT_BYTES, &html, &too_large) &&
                strlen(buffer_text(&html)) == html.length
            ? html_to_markdown(buffer_text(&html) + text_bom_length(html.data, html.length))
            : NULL;

    if (markdown) {
        problem->statement = foreign_store(problem, markdown);
        problem->statement_format = FOREIGN_MARKDOWN;
    }
    free(markdown);
    buffer_clear(&html);
}

static bool add_statement(const struct import_command *command, struct foreign_problem *problem,
                          struct draft *draft, struct error *error)
{
    static const enum statement_format formats[] = {[FOREIGN_PDF] = STATEMENT_PDF,
                                                    [FOREIGN_MARKDOWN] = STATEMENT_MARKDOWN,
                                                    [FOREIGN_HTML] = STATEMENT_HTML};
    const struct catalog_entry limits = {.time_ms = problem->limits.time_ms,
                                         .memory_bytes = problem->limits.memory_bytes};

    prefer_markdown(problem);
    struct statement statement = {.path = foreign_new_path(problem),
                                  .format = formats[problem->statement_format]};

    if (problem->statement_format == FOREIGN_MARKDOWN) {
        const char *text = foreign_text(problem, problem->statement);

        problem->statement = foreign_store(
            problem, foreign_keep(problem, text_clean(text, strlen(text), SIZE_MAX), free));
        if (strstr(text, "!["))
            foreign_differs(problem, "the statement's pictures are left out");
    } else if (problem->statement_format == FOREIGN_HTML) {
        foreign_differs(problem, "its statement is HTML that Markdown cannot show, so AlgoJudge "
                                 "offers it as a download");
    }
    if (!problem->statement)
        foreign_differs(problem, "it has no statement as PDF, Markdown or HTML");
    if (problem->refusal)
        return error_set(error, "%s", problem->refusal);
    if (statement.format != STATEMENT_NONE && file_size(problem->statement) > STATEMENT_MAX_BYTES)
        return error_set(error, "its statement has more than %" PRId64 " MiB",
                         STATEMENT_MAX_BYTES / MIB);
    return (statement.format == STATEMENT_NONE ||
            copy_file(problem->statement, statement.path, error)) &&
           draft_add_statement(draft, &limits, &statement, command->folder, error);
}

static bool add_examples(const struct import_command *command, const struct packaging *packaging,
                         struct draft *draft, struct error *error)
{
    struct foreign_problem *problem = packaging->conversion.problem;
    const char *path = foreign_new_path(problem);

    /* An interactor's input is not what a solution reads, and would give its secret away. */
    if (!problem->examples->count || problem->interactor.source)
        return true;
    return convert_write_examples(&packaging->conversion, path, error) &&
           draft_add_archive(draft, DRAFT_EXAMPLES, path, command->folder, error);
}

static bool check_size(const struct import_command *command, const struct packaging *packaging,
                       struct error *error)
{
    if (file_size(packaging->zip) <= SERVER_FILE_BYTES)
        return true;
    error_set(error, "its package has %" PRId64 " MiB, and the Server stores %" PRId64 " at most",
              file_size(packaging->zip) / MIB, SERVER_FILE_BYTES / MIB);
    if (command->destination.bundle || command->destination.password)
        return false;
    foreign_differs(packaging->conversion.problem, "%s", error->text);
    return true;
}

/* A problem's own archive is often called <slug>.zip too, and must not be overwritten. */
static bool is_package(const char *path)
{
    zip_t *zip = zip_open(path, ZIP_RDONLY, NULL);
    bool found =
        zip && zip_name_locate(zip, "config.yml", 0) == 0 && zip_get_num_entries(zip, 0) > 1;
    const char *last =
        found ? zip_get_name(zip, (zip_uint64_t)zip_get_num_entries(zip, 0) - 1, 0) : NULL;

    found = last && strncmp(last, "tests/", strlen("tests/")) == 0;
    if (zip)
        zip_discard(zip);
    return found;
}

static bool keep_package(const struct import_command *command, const struct packaging *packaging,
                         const struct draft *draft, json_object *row, struct error *error)
{
    if (!command->arguments->packages)
        return true;
    struct foreign_problem *problem = packaging->conversion.problem;
    const char *path =
        foreign_printf(problem, "%s/%s.zip", command->arguments->packages, draft->slug);

    if (access(path, F_OK) == 0 && !is_package(path))
        return error_set(
            error, "%s is there, and is not an imported package; give --packages another folder",
            path);
    if (!copy_file(packaging->zip, path, error))
        return false;
    json_set_string(row, "package", path);
    return true;
}

static enum push_result convert_and_deliver(struct import_command *command,
                                            struct foreign_problem *problem, struct draft *draft,
                                            json_object *row, struct error *error)
{
    struct destination *destination = &command->destination;
    const char *rival =
        problem->refusal ? NULL : destination_claim_slug(destination, draft, problem->path);

    if (rival)
        foreign_refuse(problem, "%s has the same slug; import this one alone, with --prefix",
                       rival);
    struct packaging packaging =
        packaging_make(problem, command->defaults, command->prover.pool ? &command->prover : NULL,
                       json_member(row, "solutions", json_type_array));

    if (problem->refusal) {
        error_set(error, "%s", problem->refusal);
        return PUSH_FAILED;
    }
    json_set_bool(row, "verified", !packaging.unverified);
    if (packaging.unverified && command->prover.pool)
        foreign_differs(problem, "it is not verified: %s", packaging.unverified);
    if (!check_size(command, &packaging, error) || !add_statement(command, problem, draft, error) ||
        !add_examples(command, &packaging, draft, error) ||
        !keep_package(command, &packaging, draft, row, error) ||
        !draft_add_archive(draft, DRAFT_PACKAGE, packaging.zip, command->folder, error))
        return PUSH_FAILED;
    enum push_result result = destination_deliver(destination, draft, error);

    if (result == PUSH_FAILED && destination->bundle)
        error_write_prefix(error, "the bundle is full, so import it apart or use --push");
    return result;
}

/* The props tell a later push this problem from a manager's own of the same slug. */
static void start_draft(const struct import_command *command, const struct foreign_problem *problem,
                        struct draft *draft)
{
    struct catalog_entry entry = {
        .id = xstrdup(problem->id), .name = xstrdup(problem->name), .props = json_new_object()};

    json_set_string(entry.props, "type", STANDARD_IO_TYPE);
    json_set_string(entry.props, "importedFrom", problem->format);
    draft_init(
        draft,
        &(struct draft_setup){.prefix = command->arguments->prefix,
                              .type = STANDARD_IO_TYPE,
                              .external = command->config && command->config->runner.external},
        &entry);
    json_object_put(entry.props);
    free(entry.name);
    free(entry.id);
}

/* Every further problem would wait for `jobs.patience`, and then fail. */
static bool check_pool(const struct import_command *command)
{
    struct string_list types = {0};

    if (!command->prover.pool)
        return true;
    pool_list_types(command->prover.pool, &types);
    bool works = string_list_has(&types, STANDARD_IO_TYPE);

    string_list_clear(&types);
    return works || error_set(command->error, "every executor is down; see aj-gateway doctor");
}

static bool on_problem_found(void *context, struct foreign_problem *problem)
{
    struct import_command *command = context;
    json_object *row = json_new_object();
    struct draft draft;

    progress_show(command->search.done, command->search.known, problem->path);
    start_draft(command, problem, &draft);
    json_set_string(row, "path", problem->path);
    json_set_string(row, "format", problem->format ? problem->format : "unknown");
    json_set_string(row, "slug", draft.slug);
    json_set_string(row, "name", draft.name);
    json_set_bool(row, "verified", false);
    json_set(row, "solutions", json_new_array());
    enum push_result result = convert_and_deliver(command, problem, &draft, row, command->error);

    json_set_string(row, "result", destination_result_name(&command->destination, result));
    if (result == PUSH_FAILED || result == PUSH_STOPPED)
        json_set_string(row, "error", command->error->text);
    json_set(row, "differences", json_new_strings(&problem->differences));
    json_append(json_member(command->report, "problems", json_type_array), row);
    draft_clear(&draft);
    progress_erase();
    return result != PUSH_STOPPED && waiter_pause(&command->waiter, 0, command->error) &&
           (result != PUSH_FAILED || check_pool(command));
}

static void open_pool(struct import_command *command)
{
    struct identity identity;
    struct error no_key;
    bool has_executor = false;

    for (size_t i = 0; command->config && i < command->config->backend_count; i++)
        has_executor |= command->config->backends[i].kind == ADAPTER_EXECUTOR;
    if (!has_executor)
        return;
    /* With the daemon's key, the judges' caches are shared with it. */
    bool has_key = identity_read(&identity, command->config->runner.key_path, &no_key);

    command->prover = (struct prover){
        &command->waiter, pool_new(&(struct pool_setup){.loop = command->waiter.loop,
                                                        .config = command->config,
                                                        .work_folder = command->folder,
                                                        .identity = has_key ? &identity : NULL,
                                                        .is_one_off = true})};
    identity_wipe(&identity);
}

static bool run(struct import_command *command, struct error *error)
{
    char *const *paths = command->arguments->operands;

    command->folder = file_make_temporary_folder(error);
    if (!command->folder)
        return false;
    command->error = error;
    command->search = (struct problem_search){
        .scratch = command->folder, .found = on_problem_found, .context = command};
    while (paths[command->search.known])
        command->search.known++;
    waiter_open(&command->waiter);
    open_pool(command);
    bool ok = destination_open(&command->destination, &command->waiter, command->config,
                               command->arguments->login, error);

    for (; ok && *paths; paths++)
        ok = formats_search(&command->search, *paths);
    ok = ok && destination_finish(&command->destination, command->report, error);
    if (command->prover.pool)
        pool_free(command->prover.pool);
    destination_close(&command->destination);
    worker_remove_tree(command->waiter.loop, command->folder);
    waiter_close(&command->waiter);
    free(command->folder);
    return ok;
}

static void print_remarks(json_object *row)
{
    struct string_list remarks = {0};

    if (json_has(row, "error"))
        string_list_printf(&remarks, "FAILED: %s", cell_text(row, "error"));
    for (size_t i = 0; i < cell_count(row, "differences"); i++)
        string_list_add(&remarks, json_object_get_string(cell_item(row, "differences", i)));
    for (size_t i = 0; cell_flag(row, "verified") && i < cell_count(row, "solutions"); i++) {
        json_object *solution = cell_item(row, "solutions", i);

        if (!json_has(solution, "agrees"))
            string_list_printf(&remarks, "%s does not count: %s", cell_text(solution, "file"),
                               cell_text(solution, "note"));
    }
    if (remarks.count)
        output_line("%s", cell_text(row, "path"));
    for (size_t i = 0; i < remarks.count; i++)
        output_line("  %s", remarks.items[i]);
    string_list_clear(&remarks);
}

static void add_cells(struct string_list *cells, json_object *row)
{
    size_t agreed = 0, count = cell_count(row, "solutions");

    for (size_t i = 0; i < count; i++)
        agreed += cell_flag(cell_item(row, "solutions", i), "agrees");
    string_list_add(cells, cell_text(row, "slug"));
    string_list_add(cells, cell_text(row, "format"));
    string_list_add(cells, cell_text(row, "result"));
    string_list_printf(cells, cell_flag(row, "verified") ? "%zu of %zu" : "-", agreed, count);
    string_list_add(cells, cell_text(row, "name"));
}

/* Prints for people what `import --json` would print. */
static void print_report(json_object *report)
{
    static const char *const headings[] = {"SLUG", "FORMAT", "RESULT", "PROVED BY", "NAME"};
    struct string_list cells = {0};

    if (!cell_count(report, "problems"))
        return;
    cells_add(&cells, headings, COUNT_OF(headings));
    for (size_t i = 0; i < cell_count(report, "problems"); i++) {
        print_remarks(cell_item(report, "problems", i));
        add_cells(&cells, cell_item(report, "problems", i));
    }
    output_line("%s", "");
    output_table(&cells, COUNT_OF(headings));
    output_line("%s", "");
    report_print_totals(report);
}

static enum exit_status run_and_report(struct import_command *command)
{
    json_object *report = command->report;
    struct error error;

    json_set(report, "problems", json_new_array());
    bool finished = run(command, &error);
    bool ok = finished && !report_count_results(report, "failed");

    json_set_bool(report, "ok", ok);
    json_set_string(report, "error", finished ? NULL : error.text);
    if (!command->prover.pool)
        json_set_string(report, "warning",
                        "Nothing was verified: that needs a configuration with an executor.");
    if (command->arguments->json) {
        output_json(json_object_get(report));
    } else {
        print_report(report);
        if (finished && json_has(report, "warning"))
            output_line("%s", cell_text(report, "warning"));
    }
    if (!finished)
        output_complaint("%s", error.text);
    return ok ? EXIT_DONE : EXIT_RUN_TIME;
}

/* A bare number is in seconds or MiB. */
static bool read_limit(const char *text, const char *unit, bool (*parse)(const char *, int64_t *),
                       int64_t most, int64_t *limit)
{
    if (!text)
        return true;
    char *whole = xasprintf("%s%s", text, text_is_made_of(text, "0123456789.", 20) ? unit : "");
    bool ok = parse(whole, limit) && *limit > 0 && *limit <= most;

    free(whole);
    return ok;
}

static bool check_options(struct import_command *command, struct error *error)
{
    const struct arguments *arguments = command->arguments;

    if (!read_limit(arguments->time_limit, "s", quantity_parse_duration, PACKAGE_MAX_TIME_MS,
                    &command->defaults.time_ms))
        return error_set(error, "--time-limit takes a time of up to a day, such as 2s or 500ms");
    if (!read_limit(arguments->memory_limit, "MiB", quantity_parse_size, PACKAGE_MAX_MEMORY_BYTES,
                    &command->defaults.memory_bytes))
        return error_set(error, "--memory-limit takes a size of up to 1TiB, such as 512MiB");
    return destination_check_options(arguments, error);
}

static bool prepare(struct import_command *command, struct error *error)
{
    const char *packages = command->arguments->packages;

    return (!packages || (file_make_folders(packages, error) &&
                          (access(packages, W_OK | X_OK) == 0 ||
                           error_errno(error, "cannot write in %s", packages)))) &&
           destination_prepare(&command->destination, command->arguments,
                               packages ? NULL : DEFAULT_BUNDLE, error);
}

enum exit_status command_import(const struct arguments *arguments)
{
    struct import_command command = {.arguments = arguments, .defaults = DEFAULT_IMPORT_LIMITS};
    enum exit_status status = EXIT_USAGE;
    struct error error;

    if (!check_options(&command, &error)) {
        output_complaint("%s", error.text);
        return EXIT_USAGE;
    }
    if (arguments->push || command_has_config(arguments)) {
        command.config = arguments->push ? command_load_config(arguments)
                                         : command_load_config_without_server(arguments);
        if (!command.config)
            return EXIT_USAGE;
    }
    command.report = json_new_object();
    if (prepare(&command, &error))
        status = run_and_report(&command);
    else
        output_complaint("%s", error.text);
    json_object_put(command.report);
    destination_clear(&command.destination);
    if (command.config)
        config_free(command.config);
    return status;
}
