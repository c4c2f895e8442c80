/* On a worker thread, the package is read under the job's own settings, the source is checked and
 * prepared for its compiler, and it and the checker are put in the job's folder. A package that
 * another job has read under the same settings is shared.
 *
 * When something goes wrong:
 * - A source that the rules refuse has its result at once.
 * - A package or a language that no executor could ever judge makes the plan unfit.
 * - Trouble with this machine's files fails it, and the caller tries again. */
#include "gateway/evaluate/plan.h"

#include "adapters/shared/scorecard.h"
#include "gateway/evaluate/shared_package.h"
#include "protocol/base/file.h"
#include "protocol/base/scratch.h"
#include "protocol/base/text.h"
#include "protocol/base/worker.h"
#include "protocol/problem/output_only.h"
#include "protocol/problem/policy.h"
#include "protocol/problem/source.h"
#include "protocol/problem/standard_io.h"

struct made_up_language {
    struct language language;
    struct language_family family;
    char *id;
};

struct planning {
    char *package_folder;
    char *problem_type;
    char *language;
    char *source_path;
    char *file_name;
    char *job_folder;
    json_object *overlay;
    bool for_executors;

    char *package_key;
    struct package *loaded; /* by this work, and not yet shared */
    struct plan plan;
    bool ok;
    struct error error;
    plan_done_fn *done;
};

void plan_clear(struct plan *plan)
{
    shared_package_release(plan->shared);
    free(plan->folder);
    free(plan->solution.source_path);
    free(plan->checker.source_path);
    free(plan->checker.origin);
    free(plan->empty_path);
    free(plan->unfit);
    if (plan->made_up)
        free(plan->made_up->id);
    free(plan->made_up);
    result_clear(&plan->result);
    config_free(plan->config);
    *plan = (struct plan){0};
}

/* An official one, or one that some executor is configured with. */
static const struct language *find_language(const struct config *config, const char *id)
{
    const struct language *language = language_find(id);

    for (size_t i = 0; !language && i < config->backend_count; i++)
        for (size_t k = 0; !language && k < config->backends[i].language_count; k++)
            if (text_equal(config->backends[i].languages[k].id, id))
                language = config->backends[i].languages[k].language;
    return language;
}

static bool resolve(const struct planning *planning, const char *role, const char *language,
                    struct planned_program *program, struct error *error)
{
    if (!language)
        return error_set(error, "the %s names no language", role);
    program->language = find_language(planning->plan.config, language);
    return program->language ||
           error_set(error, "the %s's language \"%s\" is unknown", role, language);
}

/* An interactor runs beside the solution, so its files would reach that machine. */
static bool check_answers_stay_apart(const struct planning *planning, struct error *error)
{
    const struct package *package = planning->plan.package;
    bool apart = false, has_answers = false;

    for (size_t i = 0; i < planning->plan.config->backend_count; i++)
        apart |= planning->plan.config->backends[i].checkers_only;
    for (size_t test = 0; apart && !has_answers && test < package->test_count; test++) {
        char *path = package_test_path(package, test, "out");

        has_answers = file_size(path) >= 0;
        free(path);
    }
    return !has_answers ||
           error_set(error, "the interactor would take the expected outputs to a machine that runs "
                            "solutions, which `checkers_only` forbids");
}

/* All that can make a job impossible to judge. */
static bool read_job(struct planning *planning, struct error *error)
{
    struct plan *plan = &planning->plan;

    if (!planning->package_folder)
        return error_set(error, "the problem has no package");
    if (!plan->shared)
        planning->loaded = package_load(planning->package_folder, planning->problem_type,
                                        planning->overlay, error);
    plan->package = plan->shared ? plan->shared->package : planning->loaded;
    if (!plan->package)
        return error_prefix(error, "the package %s", error->cause ? "is unreadable" : "is refused");
    if (!planning->for_executors || text_equal(planning->problem_type, OUTPUT_ONLY_TYPE))
        return true;

    bool interactive = plan->package->interactor.source_path;
    const struct package_program *judge =
        interactive ? &plan->package->interactor : &plan->package->checker;

    plan->checker.origin = xstrdup(judge->source_path);
    if (judge->source_path && !resolve(planning, interactive ? "interactor" : "checker",
                                       judge->language, &plan->checker, error))
        return false;
    return (!interactive || check_answers_stay_apart(planning, error)) &&
           resolve(planning, "submission", planning->language, &plan->solution, error);
}

static bool choose_path(const struct plan *plan, struct planned_program *program,
                        struct error *error)
{
    char *folder = file_make_unique_folder(plan->folder, "program", error);

    if (!folder)
        return false;
    program->source_path = xasprintf("%s/%s", folder, program->language->family->file_name);
    free(folder);
    return true;
}

static bool place_checker(struct plan *plan, struct error *error)
{
    struct planned_program *checker = &plan->checker;

    if (!checker->origin)
        return true;
    plan->empty_path = xasprintf("%s/empty", plan->folder);
    if (!choose_path(plan, checker, error) || !file_write(plan->empty_path, "", 0, error))
        return false;
    return file_link(checker->origin, checker->source_path) ||
           error_errno(error, "cannot create %s", checker->source_path);
}

/* True if that has decided the result. */
static bool refuse_text(struct plan *plan, struct buffer *source)
{
    const struct language *language = plan->solution.language;
    char *violations = plan->config->judging.policy
                           ? policy_check(buffer_text(source), source->length, language)
                           : NULL;
    char *refusal = violations ? NULL : source_prepare(language, source);
    bool is_refused = violations || refusal;

    if (violations)
        standard_io_policy_violation(plan->package, language, violations, &plan->result);
    if (refusal)
        standard_io_compile_error(plan->package, language, refusal, &plan->result);
    free(violations);
    free(refusal);
    return is_refused;
}

static bool place_solution(struct planning *planning, struct error *error)
{
    struct plan *plan = &planning->plan;
    struct buffer source = {0};

    if (standard_io_refuse(plan->package, plan->solution.language, planning->file_name,
                           file_size(planning->source_path), &plan->result))
        return true;
    if (!file_read(planning->source_path, STANDARD_IO_SOURCE_BYTES, &source, error))
        return false;

    bool ok = refuse_text(plan, &source) ||
              (choose_path(plan, &plan->solution, error) &&
               file_write(plan->solution.source_path, buffer_text(&source), source.length, error));
    if (plan->solution.source_path)
        plan->solution.stamp = file_stamp_take(plan->solution.source_path);
    buffer_clear(&source);
    return ok;
}

static bool lay_out(struct planning *planning, struct error *error)
{
    struct plan *plan = &planning->plan;

    plan->folder = file_make_unique_folder(planning->job_folder, "plan", error);
    if (!plan->folder)
        return false;
    if (text_equal(planning->problem_type, OUTPUT_ONLY_TYPE))
        return scratch_move_to_disk(plan->folder, error) &&
               output_only_judge(plan->package, planning->source_path, planning->file_name,
                                 plan->folder, &plan->result, error);
    return place_checker(plan, error) && place_solution(planning, error);
}

/* A job that only graders can judge. They have their own ideas of a source and its name. */

static bool allows(const struct string_list *allowed, const char *id)
{
    const struct language *official = language_find(id);

    return allowed->count == 0 || string_list_has(allowed, id) ||
           (official && (string_list_has(allowed, official->id) ||
                         string_list_has(allowed, official->family->name)));
}

static void refuse_without_package(const char *message, struct result *result)
{
    struct error never_set;

    scorecard_conclude(&(struct scorecard){.reason = REASON_POLICY_VIOLATION,
                                           .max_score = 1,
                                           .time_ms = -1,
                                           .compiler_log = message},
                       result, &never_set);
}

/* The Server takes any language, so the problem's list binds only if the Runner sees to it. */
bool plan_refuse_language(const char *language, json_object *config, struct result *result)
{
    const struct language *official = language_find(language);
    struct string_list allowed = {0};

    json_read_strings(json_member(config, "languages", json_type_array), &allowed);
    bool refused = language && !allows(&allowed, language);
    if (refused) {
        char *list = string_list_join(&allowed, ", ");
        char *message = xasprintf("This problem does not accept %s. It accepts: %s.",
                                  official ? official->label : language, list);

        refuse_without_package(message, result);
        free(message);
        free(list);
    }
    string_list_clear(&allowed);
    return refused;
}

static const struct language *find_or_make_up_language(struct plan *plan, const char *id)
{
    const struct language *known = find_language(plan->config, id);

    if (known || language_find_unofficial(id))
        return known ? known : language_find_unofficial(id);

    struct made_up_language *made_up = plan->made_up = xcalloc(1, sizeof *made_up);

    made_up->id = xstrdup(id);
    made_up->family.name = made_up->id;
    made_up->language = (struct language){
        .id = made_up->id, .label = made_up->id, .family = &made_up->family, .unofficial = true};
    return &made_up->language;
}

static bool check_policy(struct planning *planning, struct error *error)
{
    struct plan *plan = &planning->plan;
    const struct language *language = plan->solution.language;
    struct buffer source = {0};

    if (!plan->config->judging.policy || language->unofficial ||
        file_size(planning->source_path) > STANDARD_IO_SOURCE_BYTES)
        return true;
    if (!file_read(planning->source_path, STANDARD_IO_SOURCE_BYTES, &source, error))
        return false;

    char *violations = policy_check(buffer_text(&source), source.length, language);

    if (violations && plan->package)
        standard_io_policy_violation(plan->package, language, violations, &plan->result);
    else if (violations)
        refuse_without_package(violations, &plan->result);
    free(violations);
    buffer_clear(&source);
    return true;
}

static bool check_for_graders(struct planning *planning, struct error *error)
{
    struct plan *plan = &planning->plan;

    plan->solution.language =
        find_or_make_up_language(plan, planning->language ? planning->language : "no language");
    if (!planning->language || !text_equal(planning->problem_type, STANDARD_IO_TYPE))
        return true;
    if (plan->package
            ? standard_io_refuse_language(plan->package, plan->solution.language, &plan->result)
            : plan_refuse_language(planning->language, planning->overlay, &plan->result))
        return true;
    return check_policy(planning, error);
}

static void make_plan(void *payload)
{
    struct planning *planning = payload;
    struct plan *plan = &planning->plan;
    struct error leftovers;

    if (!read_job(planning, &planning->error)) {
        if (planning->error.cause)
            return;
        plan->unfit = xstrdup(planning->error.text);
    }
    planning->ok = planning->for_executors && !plan->unfit
                       ? lay_out(planning, &planning->error)
                       : check_for_graders(planning, &planning->error);
    if (!planning->ok && plan->folder)
        file_remove_tree(plan->folder, &leftovers);
}

static void planning_free(void *payload)
{
    struct planning *planning = payload;

    plan_clear(&planning->plan);
    package_free(planning->loaded);
    json_object_put(planning->overlay);
    free(planning->package_key);
    free(planning->package_folder);
    free(planning->problem_type);
    free(planning->language);
    free(planning->source_path);
    free(planning->file_name);
    free(planning->job_folder);
    free(planning);
}

static void on_plan_made(void *context, void *payload)
{
    struct planning *planning = payload;

    if (planning->loaded)
        planning->plan.shared = shared_package_add(planning->package_key, planning->loaded);
    planning->loaded = NULL;
    if (planning->ok)
        planning->done(context, &planning->plan, OUTCOME_DONE, NULL);
    else
        planning->done(context, NULL, OUTCOME_FAILED, planning->error.text);
}

struct call *plan_make(struct loop *loop, const struct config *config,
                       const struct submission *submission, const char *folder, bool for_executors,
                       plan_done_fn *done, void *context)
{
    static const struct work_type type = {make_plan, planning_free};
    struct planning *planning = xcalloc(1, sizeof *planning);

    *planning = (struct planning){.plan.config = config_hold(config),
                                  .package_folder = xstrdup(submission->package_folder),
                                  .problem_type = xstrdup(submission->problem_type),
                                  .language = xstrdup(submission->language),
                                  .source_path = xstrdup(submission->source_path),
                                  .file_name = xstrdup(submission->file_name),
                                  .job_folder = xstrdup(folder),
                                  .for_executors = for_executors,
                                  .package_key = shared_package_key(submission),
                                  .done = done};
    planning->plan.shared = shared_package_find(planning->package_key);
    /* json-c's objects cannot be shared between threads, not even for reading. */
    if (!planning->plan.shared && submission->config &&
        json_object_deep_copy(submission->config, &planning->overlay, NULL))
        allocated(NULL);
    return worker_run(loop, &type, planning, on_plan_made, context);
}
