#include "gateway/cli/package_check.h"

#include <string.h>

#include "gateway/cli/output.h"
#include "protocol/base/file.h"
#include "protocol/base/timer.h"
#include "protocol/problem/package_faults.h"
#include "protocol/problem/package_warnings.h"

#define QUOTED_LOG_BYTES 2000

struct package_check {
    struct call call;
    struct evaluation_request request;
    bool json;
    struct package *package; /* NULL if it is refused */
    bool runs_models;        /* an output-only problem has none to run */
    size_t next_model;
    struct marker id;
    struct timer *resume;
    struct call *step;
    json_object *models;
    struct string_list problems;
    struct string_list warnings;
    package_checked_fn *done;
    void *context;
};

static void package_check_free(struct call *call)
{
    struct package_check *check = (struct package_check *)call;

    call_cancel(&check->step);
    timer_free(check->resume);
    package_free(check->package);
    json_object_put(check->models);
    json_object_put(check->request.submission.props);
    string_list_clear(&check->problems);
    string_list_clear(&check->warnings);
    free(check);
}

static void print_report_json(const struct package_check *check)
{
    json_object *report = json_new_object();

    json_set_bool(report, "ok", check->problems.count == 0);
    json_set(report, "problems", json_new_strings(&check->problems));
    json_set(report, "warnings", json_new_strings(&check->warnings));
    json_set(report, "modelSolutions", json_object_get(check->models));
    output_json(report);
}

static void print_findings(const char *level, const struct string_list *findings)
{
    for (size_t i = 0; i < findings->count; i++) {
        char *text = xasprintf("%s: %s", level, findings->items[i]);

        output_text(text);
        free(text);
    }
}

static void print_report(const struct package_check *check)
{
    print_findings("warning", &check->warnings);
    print_findings("problem", &check->problems);
    if (check->package && check->problems.count == 0)
        output_line("No problem was found in the package and its %zu test%s.",
                    check->package->test_count, check->package->test_count == 1 ? "" : "s");
}

static bool passed(json_object *test)
{
    return !json_has(test, "reason");
}

static void describe_loss(const char *name, const struct result *result, json_object *details,
                          struct string_list *problems)
{
    struct buffer text = {0};
    size_t first = 0, count = cell_count(details, "tests");

    while (first < count && passed(cell_item(details, "tests", first)))
        first++;
    buffer_printf(&text, "the model solution %s gets %s, %g of %g", name, result->verdict,
                  result->score, result->max_score);
    if (first < count)
        buffer_printf(&text, "; test %s: %s", cell_text(cell_item(details, "tests", first), "no"),
                      cell_text(cell_item(details, "tests", first), "note"));
    if (result->log)
        buffer_printf(&text, "\n%.*s", QUOTED_LOG_BYTES, result->log);
    string_list_add(problems, buffer_text(&text));
    buffer_clear(&text);
}

static bool has_failed_test(json_object *details)
{
    for (size_t i = 0; i < cell_count(details, "tests"); i++)
        if (!passed(cell_item(details, "tests", i)))
            return true;
    return false;
}

static int64_t find_slowest_ms(json_object *details)
{
    int64_t slowest_ms = 0;

    for (size_t i = 0; i < cell_count(details, "tests"); i++)
        slowest_ms = MAX(slowest_ms, cell_number(cell_item(details, "tests", i), "timeMs"));
    return slowest_ms;
}

static void on_model_judged(void *context, struct result *result, json_object *facts)
{
    struct package_check *check = context;
    const struct package_program *model = &check->package->models[check->next_model++];
    const char *name = package_program_name(check->package, model);
    json_object *details = json_parse_stored(result->details, json_type_object);
    json_object *row = result_to_report(result);

    (void)facts;
    check->step = NULL;
    if (result->failure_reason)
        string_list_printf(&check->problems, "the model solution %s could not be judged: %s", name,
                           result->failure_reason);
    else if (result->score < result->max_score || has_failed_test(details))
        describe_loss(name, result, details, &check->problems);
    if (!check->json && !result->failure_reason)
        output_line("%s (%s): %s, %g of %g; its slowest test took %lld ms", name, model->language,
                    result->verdict, result->score, result->max_score,
                    (long long)find_slowest_ms(details));
    json_object_object_del(row, "runnerVersion");
    json_set_string(row, "source", name);
    json_set_string(row, "language", model->language);
    json_set(row, "details", details);
    json_append(check->models, row);
    timer_set(check->resume, 0);
}

static void on_model_started(void *context, const char *backend)
{
    log_info("judging %s on %s", ((struct package_check *)context)->request.submission.file_name,
             backend);
}

static void on_model_set_back(void *context, const char *backend, const char *note)
{
    (void)context;
    (void)backend;
    log_warning("%s", note);
}

/* A script may take a job's id for the name of its work, so each model has its own. */
static void judge_model(struct package_check *check, const struct package_program *model)
{
    struct submission *submission = &check->request.submission;

    check->id = probe_id_new();
    submission->job_id = submission->submission_id = check->id.text;
    submission->language = model->language;
    submission->source_path = model->source_path;
    submission->file_name = basename(model->source_path);
    json_set_string(submission->props, "language", model->language);
    check->step = evaluate(&check->request);
}

static void judge_next_model(void *context)
{
    struct package_check *check = context;
    size_t count = check->package && check->runs_models ? check->package->model_count : 0;

    while (check->next_model < count &&
           file_size(check->package->models[check->next_model].source_path) < 0)
        check->next_model++;
    if (check->next_model < count) {
        judge_model(check, &check->package->models[check->next_model]);
        return;
    }
    if (check->json)
        print_report_json(check);
    else
        print_report(check);
    check->done(check->context, check->problems.count == 0);
    package_check_free(&check->call);
}

static void inspect_package(struct package_check *check)
{
    const struct submission *submission = &check->request.submission;
    struct error error, as_output_only;

    check->package =
        package_load(submission->package_folder, STANDARD_IO_TYPE, submission->config, &error);
    check->runs_models = check->package != NULL;
    if (!check->package)
        check->package = package_load(submission->package_folder, OUTPUT_ONLY_TYPE,
                                      submission->config, &as_output_only);
    if (!check->package) {
        string_list_printf(&check->problems, "the package is refused: %s",
                           strstr(error.text, OUTPUT_ONLY_TYPE) ? as_output_only.text : error.text);
        return;
    }
    package_list_warnings(check->package, &check->warnings);
    if (!check->runs_models)
        return;
    package_list_faults(check->package, &check->problems);
    if (check->package->model_count == 0)
        string_list_add(&check->warnings,
                        "the package names no model solution, so nothing was run; add "
                        "\"modelSolution: {source: FILE, language: ID}\" to config.yml");
}

struct call *package_check_start(const struct evaluation_request *job, bool json,
                                 package_checked_fn *done, void *context)
{
    struct package_check *check = xcalloc(1, sizeof *check);

    *check = (struct package_check){.call = {package_check_free},
                                    .request = *job,
                                    .json = json,
                                    .resume = timer_new(job->loop, judge_next_model, check),
                                    .models = json_new_array(),
                                    .done = done,
                                    .context = context};
    check->request.submission.problem_type = STANDARD_IO_TYPE;
    check->request.submission.is_probe = true;
    check->request.submission.props = json_new_object();
    check->request.started = on_model_started;
    check->request.set_back = on_model_set_back;
    check->request.done = on_model_judged;
    check->request.context = check;
    inspect_package(check);
    timer_set(check->resume, 0);
    return &check->call;
}
