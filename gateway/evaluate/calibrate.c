#include "gateway/evaluate/calibrate.h"

#include <string.h>

#include "protocol/base/file.h"
#include "protocol/base/worker.h"
#include "protocol/problem/measurement.h"
#include "protocol/problem/package_warnings.h"
#include "protocol/runner/trial.h"

struct loading {
    char *package_folder;
    struct package *package;
    struct string_list warnings;
    struct error error;
};

struct calibration {
    struct call call;
    struct call *step;
    struct evaluation_request request;
    const char *work_folder;
    char *folder;
    struct package *package;
    size_t model;
    json_object *rows;
    struct string_list warnings;
    calibrated_fn *done;
    void *context;
};

static void calibration_free(struct call *call)
{
    struct calibration *calibration = (struct calibration *)call;

    call_cancel(&calibration->step);
    if (calibration->folder)
        worker_remove_tree(calibration->request.loop, calibration->folder);
    if (calibration->package)
        package_free(calibration->package);
    json_object_put(calibration->rows);
    string_list_clear(&calibration->warnings);
    free(calibration->folder);
    free(calibration);
}

static void end_calibration(struct calibration *calibration, const char *failure)
{
    char *measurement = failure ? NULL : measurement_print(calibration->rows);
    char *reason = xstrdup(failure);

    trial_add_warnings(&measurement, &reason, &calibration->warnings);
    calibration->done(calibration->context, measurement, reason);
    free(measurement);
    free(reason);
    calibration_free(&calibration->call);
}

static void judge_model(struct calibration *calibration)
{
    const struct package_program *model = &calibration->package->models[calibration->model];
    struct submission *submission = &calibration->request.submission;
    struct error failure;

    if (file_size(model->source_path) < 0) {
        error_set(&failure, "the package lacks its model solution %s",
                  basename(model->source_path));
        end_calibration(calibration, failure.text);
        return;
    }
    submission->language = model->language;
    submission->source_path = model->source_path;
    submission->file_name = basename(model->source_path);
    calibration->step = evaluate(&calibration->request);
}

static void on_started(void *context, const char *backend)
{
    log_debug("trial %s runs on %s", ((struct calibration *)context)->request.submission.job_id,
              backend);
}

static void on_set_back(void *context, const char *backend, const char *note)
{
    (void)backend;
    log_warning("trial %s: %s", ((struct calibration *)context)->request.submission.job_id, note);
}

static void on_model_judged(void *context, struct result *result, json_object *facts)
{
    struct calibration *calibration = context;
    struct error failure;

    (void)facts;
    calibration->step = NULL;
    if (result->failure_reason)
        end_calibration(calibration, result->failure_reason);
    else if (!measurement_add(calibration->rows, calibration->package, calibration->model, result,
                              &failure))
        end_calibration(calibration, failure.text);
    else if (++calibration->model == calibration->package->model_count)
        end_calibration(calibration, NULL);
    else
        judge_model(calibration);
}

static void load_package(void *payload)
{
    struct loading *loading = payload;

    loading->package =
        package_load(loading->package_folder, STANDARD_IO_TYPE, NULL, &loading->error);
    if (loading->package)
        package_list_warnings(loading->package, &loading->warnings);
}

static void release_loading(void *payload)
{
    struct loading *loading = payload;

    if (loading->package)
        package_free(loading->package);
    string_list_clear(&loading->warnings);
    free(loading->package_folder);
    free(loading);
}

static bool take_package(struct calibration *calibration, struct loading *loading)
{
    calibration->package = loading->package;
    loading->package = NULL;
    if (!calibration->package)
        return error_prefix(&loading->error, "the package is refused");
    if (calibration->package->model_count == 0)
        return error_set(&loading->error, "the package names no model solution");
    calibration->folder = file_make_work_folder(calibration->work_folder, "trial", &loading->error);
    calibration->request.folder = calibration->folder;
    return calibration->folder != NULL;
}

static void on_package_loaded(void *context, void *payload)
{
    struct calibration *calibration = context;
    struct loading *loading = payload;

    calibration->step = NULL;
    for (size_t i = 0; i < loading->warnings.count; i++)
        log_warning("trial %s: %s", calibration->request.submission.job_id,
                    loading->warnings.items[i]);
    calibration->warnings = loading->warnings;
    loading->warnings = (struct string_list){0};
    if (take_package(calibration, loading))
        judge_model(calibration);
    else
        end_calibration(calibration, loading->error.text);
}

struct call *calibrate(struct loop *loop, struct pool *pool, const char *trial_id,
                       struct package_folders folders, const char *work_folder, calibrated_fn *done,
                       void *context)
{
    static const struct work_type type = {load_package, release_loading};
    struct calibration *calibration = xcalloc(1, sizeof *calibration);
    struct loading *loading = xcalloc(1, sizeof *loading);

    *calibration = (struct calibration){
        .call = {calibration_free},
        .request = {.loop = loop,
                    .pool = pool,
                    .submission = {.job_id = trial_id,
                                   .submission_id = trial_id,
                                   .problem_type = STANDARD_IO_TYPE,
                                   .package_folder = folders.files},
                    .builds_folder = folders.builds,
                    .measures = true,
                    .is_for_author = true,
                    .started = on_started,
                    .set_back = on_set_back,
                    .done = on_model_judged,
                    .context = calibration},
        .work_folder = work_folder,
        .rows = json_new_array(),
        .done = done,
        .context = context,
    };
    loading->package_folder = xstrdup(folders.files);
    calibration->step = worker_run(loop, &type, loading, on_package_loaded, calibration);
    return &calibration->call;
}
