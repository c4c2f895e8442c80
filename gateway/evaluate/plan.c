#include "gateway/evaluate/plan.h"

#include <unistd.h>

#include "protocol/base/file.h"
#include "protocol/base/worker.h"

struct planning {
    char *package_folder;
    char *problem_type;
    char *language;
    char *source_path;
    char *job_folder;
    json_object *overlay;

    struct plan plan;
    bool ok;
    struct error error;
    plan_done_fn *done;
};

void plan_clear(struct plan *plan)
{
    if (plan->package)
        package_free(plan->package);
    free(plan->folder);
    free(plan->source_path);
    *plan = (struct plan){0};
}

static bool read_package(struct planning *planning, struct error *error)
{
    if (!planning->package_folder)
        return error_set(error, "the problem has no package");

    struct package *package =
        package_load(planning->package_folder, planning->problem_type, planning->overlay, error);
    planning->plan.package = package;
    if (!package)
        return error_prefix(error, "the package is refused");
    if (package->checker.source_path || package->interactor.source_path)
        return error_set(error, "the package has %s, which this gateway cannot run",
                         package->checker.source_path ? "a checker" : "an interactor");
    return true;
}

static bool find_language(struct planning *planning, struct error *error)
{
    if (!planning->language)
        return error_set(error, "the submission names no language");
    planning->plan.language = language_find(planning->language);
    return planning->plan.language ||
           error_set(error, "the language \"%s\" is unknown", planning->language);
}

static bool place_source(struct planning *planning, struct error *error)
{
    struct plan *plan = &planning->plan;

    plan->folder = file_make_unique_folder(planning->job_folder, "program", error);
    if (!plan->folder)
        return false;
    plan->source_path = xasprintf("%s/%s", plan->folder, plan->language->family->file_name);
    plan->source_bytes = file_size(planning->source_path);
    return link(planning->source_path, plan->source_path) == 0 ||
           error_errno(error, "cannot create %s", plan->source_path);
}

static void work(void *chore)
{
    struct planning *planning = chore;
    struct error *error = &planning->error;

    planning->ok = read_package(planning, error) && find_language(planning, error) &&
                   place_source(planning, error);
}

static void release(void *chore)
{
    struct planning *planning = chore;

    plan_clear(&planning->plan);
    json_object_put(planning->overlay);
    free(planning->package_folder);
    free(planning->problem_type);
    free(planning->language);
    free(planning->source_path);
    free(planning->job_folder);
    free(planning);
}

static void on_worked(void *context, void *chore)
{
    struct planning *planning = chore;

    planning->done(context, &planning->plan, planning->ok ? NULL : planning->error.text);
}

struct call *plan_make(struct loop *loop, const struct submission *submission, const char *folder,
                       plan_done_fn *done, void *context)
{
    static const struct chore_type type = {work, release};
    struct planning *planning = xcalloc(1, sizeof *planning);

    *planning = (struct planning){.package_folder = xstrdup(submission->package_folder),
                                  .problem_type = xstrdup(submission->problem_type),
                                  .language = xstrdup(submission->language),
                                  .source_path = xstrdup(submission->source_path),
                                  .job_folder = xstrdup(folder),
                                  .done = done};
    /* json-c's objects cannot be shared between threads, not even for reading. */
    if (submission->config && json_object_deep_copy(submission->config, &planning->overlay, NULL))
        allocated(NULL);
    return worker_run(loop, &type, planning, on_worked, context);
}
