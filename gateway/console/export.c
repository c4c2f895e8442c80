/* `export`: a grader's problems, as a bundle to import or straight into the Server. */
#include "gateway/console/commands.h"

#include "gateway/console/export_report.h"
#include "gateway/console/output.h"
#include "gateway/console/password.h"
#include "gateway/console/progress.h"
#include "gateway/export/export.h"
#include "gateway/export/selection.h"
#include "protocol/base/text.h"
#include "protocol/base/worker.h"

struct session {
    const struct arguments *arguments;
    struct config *config;
    const struct backend_config *backend;
    char *password;    /* with --push */
    char *bundle_path; /* without it */
    struct foreground foreground;
    struct origin origin;
    struct manager manager;
    struct catalog catalog;
    struct export export;
    json_object *report;
    bool misused;
};

static bool check_options(const struct arguments *arguments, struct error *error)
{
    if (arguments->push && !arguments->login)
        return error_set(error, "--push needs --login NAME, a manager's account on the Server");
    if (arguments->push && arguments->output)
        return error_set(error, "--push writes no bundle; leave out either it or --output");
    if (!arguments->push && (arguments->login || arguments->password_file))
        return error_set(error, "--login and --password-file go with --push");
    return !arguments->prefix ||
           text_is_made_of(arguments->prefix, SLUG_ALPHABET, SLUG_MAX_LENGTH) ||
           error_set(error, "--prefix takes up to %d letters, digits, - and _", SLUG_MAX_LENGTH);
}

/* All that can be refused before anything is asked of the judge or the Server. */
static bool prepare(struct session *session, struct error *error)
{
    const struct arguments *arguments = session->arguments;
    const char *name = arguments->operands[0];

    if (!check_options(arguments, error))
        return false;
    session->backend = origin_find(session->config, name, error);
    if (!session->backend)
        return false;
    session->export.drafts = (struct draft_setup){
        .judge = name,
        .prefix = arguments->prefix ? arguments->prefix : name,
        .type = origin_problem_type(session->backend),
        .external = session->config->runner.external,
    };
    if (arguments->push) {
        session->password = password_get(arguments->login, arguments->password_file, error);
        return session->password;
    }
    session->bundle_path =
        arguments->output ? xstrdup(arguments->output) : xasprintf("%s-problems.zip", name);
    session->export.bundle = bundle_new(session->bundle_path, error);
    return session->export.bundle;
}

static bool export_chosen(struct session *session, const bool *chosen, struct error *error)
{
    const struct catalog *catalog = &session->catalog;
    size_t total = 0;
    size_t done = 0;
    bool ok = true;

    for (size_t i = 0; i < catalog->count; i++)
        total += chosen[i];
    for (size_t i = 0; ok && i < catalog->count; i++) {
        if (!chosen[i])
            continue;
        progress_show(done++, total, catalog->entries[i].id);
        ok = export_problem(&session->export, &catalog->entries[i], error);
    }
    progress_erase();
    if (!ok || !export_report_count(session->report, "bundled"))
        return ok;
    if (!bundle_write(session->export.bundle, error))
        return false;
    json_set_string(session->report, "bundle", session->bundle_path);
    return true;
}

static bool export_catalog(struct session *session, struct error *error)
{
    struct export *export = &session->export;
    struct catalog *catalog = &session->catalog;

    session->misused = !export->origin->backend->calls->list_problems;
    if (session->misused)
        return error_set(error, "the %s adapter cannot list a judge's problems",
                         session->backend->adapter->name);
    if ((export->manager && !manager_sign_in(export->manager, error)) ||
        !origin_reach(export->origin, error) || !origin_list(export->origin, catalog, error))
        return false;
    if (!catalog->count)
        return error_set(error, "%s shows no problems", session->backend->name);
    json_set(session->report, "languages",
             origin_languages(session->backend, export->origin->backend, catalog));
    bool *chosen = xcalloc(catalog->count, sizeof *chosen);

    session->misused = !selection_mark(catalog, &session->arguments->only, chosen, error);
    bool ok = !session->misused && export_chosen(session, chosen, error);

    free(chosen);
    return ok;
}

static bool run(struct session *session, struct error *error)
{
    char *folder = file_make_temporary_folder(error);

    if (!folder)
        return false;
    foreground_open(&session->foreground);
    origin_open(&session->origin, &session->foreground, session->config, session->backend, folder);
    manager_open(&session->manager, &session->foreground, &session->config->server,
                 session->arguments->login, session->password);
    session->export.origin = &session->origin;
    session->export.manager = session->arguments->push ? &session->manager : NULL;
    session->export.folder = folder;
    bool ok = export_catalog(session, error);

    manager_close(&session->manager);
    origin_close(&session->origin);
    worker_remove_tree(session->foreground.loop, folder);
    foreground_close(&session->foreground);
    free(folder);
    return ok;
}

static enum exit_status run_and_report(struct session *session)
{
    json_object *report = session->report;
    struct error error;

    if (adapter_warns(session->backend->adapter, session->backend->options, &error))
        json_set_string(report, "warning", error.text);
    json_set_string(report, "backend", session->export.drafts.judge);
    json_set_string(report, "type", session->export.drafts.type);
    json_set(report, "languages", json_new_array());
    json_set(report, "problems", json_object_get(session->export.rows));
    bool finished = run(session, &error);
    bool ok = finished && !export_report_count(report, "failed");

    json_set_bool(report, "ok", ok);
    json_set_string(report, "error", finished ? NULL : error.text);
    if (!session->arguments->json)
        export_report_print(report);
    else if (!session->misused)
        output_json(json_object_get(report));
    if (!finished)
        output_complaint("%s", error.text);
    if (session->misused)
        return EXIT_USAGE;
    return ok ? EXIT_DONE : EXIT_RUN_TIME;
}

enum exit_status command_export(const struct arguments *arguments)
{
    struct session session = {.arguments = arguments, .config = command_load_config(arguments)};
    enum exit_status status = EXIT_USAGE;
    struct error error;

    if (!session.config)
        return EXIT_USAGE;
    session.report = json_new_object();
    session.export.rows = json_new_array();
    session.export.slugs = json_new_object();
    if (prepare(&session, &error))
        status = run_and_report(&session);
    else
        output_complaint("%s", error.text);

    json_object_put(session.export.slugs);
    json_object_put(session.export.rows);
    json_object_put(session.report);
    bundle_free(session.export.bundle);
    catalog_clear(&session.catalog);
    password_free(session.password);
    free(session.bundle_path);
    config_free(session.config);
    return status;
}
