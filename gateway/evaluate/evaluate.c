/* For `standard-io@1`, the package is read and the source is checked first; that is the
 * plan. The job then goes to the pool as a task. On an executor its attempt runs the tests, and the
 * task goes to the pool once more if there is a checker. Lost tests are then confirmed, which
 * can send the task to the pool again. On a grader the judge gives the result.
 *
 * When something goes wrong:
 * - A plan that fails through this machine's fault is made again, for `jobs.patience`.
 * - If the source or a kept output has changed on disk, no result is given.
 * - A job that no executor can judge is left to the graders, if one takes it.
 * - A task that the pool gives up on is an infrastructure failure, unless a reload has left it
 *   another way to go. */
#include "gateway/evaluate/evaluate.h"

#include <inttypes.h>
#include <uthash.h>

#include "gateway/evaluate/batch.h"
#include "gateway/evaluate/confirm.h"
#include "gateway/evaluate/executor_attempt.h"
#include "gateway/evaluate/skipping.h"
#include "protocol/base/retry.h"
#include "protocol/base/text.h"

#define LARGE_INPUTS_BYTES MIB /* so that sending them again costs more than an uneven load */

struct remote {
    const char *judge; /* a backend or a group; may be NULL */
    char *problem;     /* may be NULL */
};

/* What only a job with a plan needs. Ten thousand without one can wait on a grader. */
struct local_judging {
    struct plan plan;
    struct test_results results; /* empty unless the latest attempt was an executor's */
    struct needs solving;        /* what the solution needs, while the task is the checker's */
    struct confirmation confirmation;
    const char *vouching; /* the backend whose check it waits for */
};

struct evaluation {
    struct call call;
    const struct evaluation_request *request;
    struct retry planning;
    bool is_planned;       /* for executors; none can take the job otherwise */
    int64_t trouble_since; /* 0 unless planning has failed */
    struct call *step;
    struct task task;            /* for the solution, the checker, and each repeat */
    struct local_judging *local; /* NULL until it has a plan */
    struct remote remote;
    struct grading *grading;
    struct result result;
    char *damage;               /* to its files; NULL if none has been found */
    struct timer *damage_found; /* the same */
};

/* Where a problem says that its tests are: {"remote": {"judge": NAME, "problem": ID}}. */
static struct remote remote_read(const struct submission *submission)
{
    json_object *object =
        json_member(submission->problem_version_props, "remote", json_type_object);
    int64_t number;

    if (!object)
        object = json_member(submission->config, "remote", json_type_object);
    const char *problem = json_member_string(object, "problem");

    return (struct remote){.judge = json_member_string(object, "judge"),
                           .problem = json_member_int(object, "problem", &number)
                                          ? xasprintf("%" PRId64, number)
                                          : xstrdup(problem && *problem ? problem : NULL)};
}

static void evaluation_free(struct call *call)
{
    struct evaluation *evaluation = (struct evaluation *)call;

    retry_destroy(&evaluation->planning);
    timer_free(evaluation->damage_found);
    call_cancel(&evaluation->step);
    grading_free(evaluation->grading);
    if (evaluation->local) {
        test_results_clear(&evaluation->local->results);
        confirmation_clear(&evaluation->local->confirmation);
        plan_clear(&evaluation->local->plan);
    }
    free(evaluation->local);
    free(evaluation->remote.problem);
    free(evaluation->damage);
    result_clear(&evaluation->result);
    free(evaluation);
}

static bool has_test_results(const struct evaluation *evaluation)
{
    return evaluation->local && evaluation->local->results.plan;
}

static bool is_source_intact(struct evaluation *evaluation)
{
    const struct evaluation_request *request = evaluation->request;
    struct error damage;
    bool is_intact =
        !request->damaged ||
        file_stamp_check(&request->source_stamp, request->submission.source_path, &damage);

    if (!is_intact)
        text_replace(&evaluation->damage, damage.text);
    return is_intact;
}

static bool has_its_files(struct evaluation *evaluation)
{
    struct error damage;
    bool has_them = test_results_has_its_files(&evaluation->local->results, &damage);

    if (!has_them)
        text_replace(&evaluation->damage, damage.text);
    return has_them;
}

static void end_evaluation(struct evaluation *evaluation, const char *failure)
{
    const struct evaluation_request *request = evaluation->request;
    bool is_damaged =
        evaluation->damage || (has_test_results(evaluation) && !has_its_files(evaluation));
    json_object *facts = json_new_object();

    grading_add_facts(evaluation->grading, facts);
    if (failure && evaluation->task.is_culprit)
        json_set_bool(facts, "culprit", true);
    if (failure || is_damaged)
        result_fail(&evaluation->result, "%s", failure ? failure : evaluation->damage);
    else if (has_test_results(evaluation))
        test_results_conclude(&evaluation->local->results, &evaluation->result, facts);

    if (is_damaged && request->damaged)
        request->damaged(request->context, evaluation->damage);
    else
        request->done(request->context, &evaluation->result, facts);
    json_object_put(facts);
    evaluation_free(&evaluation->call);
}

static void on_damage_found(void *context)
{
    struct evaluation *evaluation = context;

    call_cancel(&evaluation->step);
    end_evaluation(evaluation, NULL);
}

static void on_set_back(void *context, const char *backend, const char *note)
{
    const struct evaluation_request *request = ((struct evaluation *)context)->request;

    request->set_back(request->context, backend, note);
}

static struct call *start_checking(void *context, struct attempt *attempt)
{
    struct evaluation *evaluation = context;
    const struct evaluation_request *request = evaluation->request;

    request->started(request->context, backend_config(attempt->backend)->name);
    return batch_check(&evaluation->local->results, attempt, batch_end_attempt, attempt);
}

static struct call *start_solving(void *context, struct attempt *attempt)
{
    struct evaluation *evaluation = context;
    const struct evaluation_request *request = evaluation->request;
    const struct judging_config *judging = &pool_config(request->pool)->judging;
    const struct backend_config *backend = backend_config(attempt->backend);

    /* Not afterwards, since a grader may do as it likes with the source. */
    if (!is_source_intact(evaluation)) {
        if (!evaluation->damage_found)
            evaluation->damage_found = timer_new(request->loop, on_damage_found, evaluation);
        timer_set(evaluation->damage_found, 0);
        return NULL;
    }
    request->started(request->context, backend->name);
    if (backend->kind == ADAPTER_GRADER) {
        if (evaluation->local)
            test_results_clear(&evaluation->local->results);
        return grader_attempt_start(evaluation->grading, attempt, &evaluation->result);
    }
    if (!evaluation->local->results.is_repeat)
        test_results_start(&evaluation->local->results, &evaluation->local->plan,
                           request->builds_folder);
    return executor_attempt_start(
        &evaluation->local->results, attempt,
        (struct executor_options){.pool = request->pool,
                                  .needs = &evaluation->task.needs,
                                  .may_spread = judging->spread && !request->measures &&
                                                !attempt->is_suspect && !evaluation->task.avoided,
                                  .may_be_repeated = judging->retries > 0,
                                  .stops_early = judging->stop_early && request->may_stop_early});
}

static void submit_to_pool(struct evaluation *evaluation)
{
    evaluation->step = pool_submit(evaluation->request->pool, &evaluation->task);
}

/* Whether the gateway may judge it from the package itself. */
static bool is_planned_here(const struct evaluation_request *request)
{
    const char *problem_type = request->submission.problem_type;
    const struct backend *shadow = pool_find(request->pool, request->shadow);

    if (shadow)
        return backend_config(shadow)->kind == ADAPTER_EXECUTOR;
    if (text_equal(problem_type, OUTPUT_ONLY_TYPE))
        return !pool_has(request->pool, ADAPTER_GRADER, problem_type);
    return pool_has(request->pool, ADAPTER_EXECUTOR, problem_type);
}

/* For a job that the pool has given up on. True if a reload has left it another way to go. */
static bool reroute(struct evaluation *evaluation)
{
    const struct evaluation_request *request = evaluation->request;

    if (grading_rebind(evaluation->grading, request->pool))
        submit_to_pool(evaluation);
    else if (!evaluation->is_planned && is_planned_here(request))
        retry_start(&evaluation->planning);
    else
        return false;
    return true;
}

static struct needs checker_needs(const struct evaluation *evaluation)
{
    return (struct needs){.problem_type = evaluation->request->submission.problem_type,
                          .language = evaluation->local->plan.checker.language->id,
                          .shadow = evaluation->request->shadow,
                          .takes_executor = true,
                          .checks = true};
}

static void follow_up(struct evaluation *evaluation, const char *note)
{
    const struct evaluation_request *request = evaluation->request;

    if (request->waits_again)
        request->waits_again(request->context, note);
    evaluation->task.is_follow_up = true;
    submit_to_pool(evaluation);
}

static void on_solved(void *context, const char *failure);
static void confirm(struct evaluation *evaluation);

/* `avoided` may be NULL. */
static void run_due_tests(struct evaluation *evaluation, const char *note, const char *avoided,
                          bool prefers_fastest)
{
    struct task *task = &evaluation->task;

    task->needs = evaluation->local->solving;
    task->needs.takes_grader = false;
    task->avoided = avoided;
    task->prefers_fastest = prefers_fastest;
    task->start = start_solving;
    task->done = on_solved;
    follow_up(evaluation, note);
}

static void repeat_losses(struct evaluation *evaluation, const struct confirmation_need *need)
{
    struct error note;

    if (need->backend)
        error_set(&note, "for a slot, to confirm what it lost on %s", need->backend);
    else
        error_set(&note, "for a slot, to repeat what it lost on %s, which has proved sick",
                  evaluation->local->vouching);
    run_due_tests(evaluation, note.text, need->backend, need->is_for_time);
}

static void on_vouched(void *context, enum vouching vouching, const char *why)
{
    struct evaluation *evaluation = context;

    evaluation->step = NULL;
    if (vouching == VOUCHING_PENDING)
        end_evaluation(evaluation, why);
    else if (confirmation_take_vouching(&evaluation->local->confirmation,
                                        &evaluation->local->results, evaluation->local->vouching,
                                        vouching == VOUCHING_GIVEN))
        confirm(evaluation);
    else
        end_evaluation(evaluation, "each backend that ran it proved sick afterwards");
}

static void confirm(struct evaluation *evaluation)
{
    struct pool *pool = evaluation->request->pool;
    struct test_results *results = &evaluation->local->results;
    struct confirmation_need need = {.step = CONFIRMATION_DONE};

    if (!results->broken && test_results_repeat_cut_off(results)) {
        run_due_tests(evaluation, "for a slot, to repeat tests with the full limit on output", NULL,
                      false);
        return;
    }
    if (!results->broken)
        need = confirmation_next(&evaluation->local->confirmation, results, pool,
                                 pool_config(pool)->judging.retries);
    if (need.step == CONFIRMATION_VOUCH) {
        evaluation->local->vouching = need.backend;
        evaluation->step = pool_vouch(
            pool, need.backend, need.doubts_language ? evaluation->local->solving.language : NULL,
            need.loss, on_vouched, evaluation);
    } else if (need.step == CONFIRMATION_REPEAT) {
        repeat_losses(evaluation, &need);
    } else if (!results->broken && skipping_undo(results)) {
        run_due_tests(evaluation,
                      "for a slot, to run the tests that an overruled loss made it skip", NULL,
                      false);
    } else {
        end_evaluation(evaluation, NULL);
    }
}

static void on_checked(void *context, const char *failure)
{
    struct evaluation *evaluation = context;
    struct error reason;

    evaluation->step = NULL;
    if (failure) {
        error_set(&reason, "the checker could not be run: %s", failure);
        end_evaluation(evaluation, reason.text);
    } else if (!has_its_files(evaluation)) {
        end_evaluation(evaluation, NULL);
    } else {
        test_results_end_checking(&evaluation->local->results, evaluation->request->loop);
        confirm(evaluation);
    }
}

static void check_outputs(struct evaluation *evaluation)
{
    struct task *task = &evaluation->task;

    task->needs = checker_needs(evaluation);
    task->avoided = NULL;
    task->prefers_fastest = false;
    task->start = start_checking;
    task->done = on_checked;
    follow_up(evaluation, "for a slot for the checker");
}

static void on_solved(void *context, const char *failure)
{
    struct evaluation *evaluation = context;

    evaluation->step = NULL;
    if (failure && reroute(evaluation))
        return;
    if (failure || !has_test_results(evaluation)) {
        end_evaluation(evaluation, failure);
        return;
    }
    evaluation->local->solving = evaluation->task.needs;
    test_results_end_attempt(&evaluation->local->results);
    if (test_results_has_unchecked(&evaluation->local->results))
        check_outputs(evaluation);
    else
        confirm(evaluation);
}

/* A grader has its own idea of a package and of a language. */
static void leave_to_graders(struct evaluation *evaluation, const char *failure)
{
    evaluation->task.needs.takes_executor = false;
    if (pool_serves(evaluation->request->pool, &evaluation->task.needs))
        submit_to_pool(evaluation);
    else
        end_evaluation(evaluation, failure);
}

static void offer_to_executors(struct evaluation *evaluation)
{
    const struct plan *plan = &evaluation->local->plan;
    struct needs checking =
        plan->package->checker.source_path ? checker_needs(evaluation) : (struct needs){0};
    struct error reason;

    if (plan->package->input_bytes >= LARGE_INPUTS_BYTES)
        HASH_VALUE(plan->package->folder, strlen(plan->package->folder), evaluation->task.inputs);
    if (plan->package->interactor.source_path)
        evaluation->task.needs.interactor_language = plan->checker.language->id;
    if (checking.language && !pool_serves(evaluation->request->pool, &checking)) {
        error_set(&reason, "no backend can run the checker, which is in %s", checking.language);
        leave_to_graders(evaluation, reason.text);
    } else {
        submit_to_pool(evaluation);
    }
}

static void follow_plan(struct evaluation *evaluation)
{
    const struct submission *submission = &evaluation->request->submission;
    struct plan *plan = &evaluation->local->plan;
    struct needs *needs = &evaluation->task.needs;
    bool is_refused = submission->package_folder && !plan->package;

    grading_set_package(evaluation->grading,
                        (struct ticket_package){plan->package, plan->solution.language,
                                                is_refused ? plan->unfit : NULL});
    needs->takes_executor &= !plan->unfit;
    if (evaluation->is_planned && plan->unfit && !pool_serves(evaluation->request->pool, needs)) {
        end_evaluation(evaluation, plan->unfit);
    } else if (plan->result.verdict || plan->result.failure_reason) {
        evaluation->result = plan->result;
        plan->result = (struct result){0};
        end_evaluation(evaluation, NULL);
    } else if (needs->takes_executor && plan->package) {
        offer_to_executors(evaluation);
    } else {
        submit_to_pool(evaluation);
    }
}

/* A failure is requeued at once, so reporting this one now would burn every delivery. */
static void plan_again(struct evaluation *evaluation, const char *why)
{
    const struct evaluation_request *request = evaluation->request;

    if (!evaluation->trouble_since) {
        evaluation->trouble_since = clock_steady_ms();
        log_warning("job %s cannot be prepared yet, and keeps trying: %s",
                    request->submission.job_id, why);
    }
    if (clock_steady_ms() - evaluation->trouble_since <
        pool_config(request->pool)->jobs.patience_ms)
        retry_later(&evaluation->planning, 0);
    else
        end_evaluation(evaluation, why);
}

static void on_planned(void *context, struct plan *plan, enum outcome outcome, const char *why)
{
    struct evaluation *evaluation = context;

    evaluation->planning.call = NULL;
    if (!is_source_intact(evaluation)) {
        end_evaluation(evaluation, NULL);
    } else if (outcome == OUTCOME_FAILED) {
        plan_again(evaluation, why);
    } else {
        if (!evaluation->local)
            evaluation->local = xcalloc(1, sizeof *evaluation->local);
        plan_clear(&evaluation->local->plan);
        evaluation->local->plan = *plan;
        evaluation->local->plan.is_for_author = evaluation->request->is_for_author;
        *plan = (struct plan){0};
        follow_plan(evaluation);
    }
}

static void plan_or_submit(void *context)
{
    struct evaluation *evaluation = context;
    const struct evaluation_request *request = evaluation->request;
    const struct submission *submission = &request->submission;

    evaluation->is_planned = is_planned_here(request);
    evaluation->task.needs.takes_executor = evaluation->is_planned;
    if (evaluation->is_planned || text_equal(submission->problem_type, STANDARD_IO_TYPE))
        evaluation->planning.call =
            plan_make(request->loop, pool_config(request->pool), submission, request->folder,
                      evaluation->is_planned, on_planned, evaluation);
    else if (text_equal(submission->problem_type, REMOTE_TYPE) &&
             plan_refuse_language(submission->language, submission->config, &evaluation->result))
        end_evaluation(evaluation, NULL);
    else
        submit_to_pool(evaluation);
}

static struct needs needs_of(const struct submission *submission, const struct remote *remote,
                             const char *shadow)
{
    const struct language *official = language_find(submission->language);

    return (struct needs){.problem_type = submission->problem_type,
                          .language = official ? official->id : submission->language,
                          .judge = remote->judge,
                          .problem = remote->problem,
                          .shadow = shadow,
                          .takes_executor = true,
                          .takes_grader = true};
}

bool evaluate_suits_shadow(const struct submission *submission, const struct backend *shadow)
{
    struct remote remote = remote_read(submission);
    struct needs needs = needs_of(submission, &remote, backend_config(shadow)->name);
    bool suits = backend_serves(shadow, &needs);

    free(remote.problem);
    return suits;
}

struct call *evaluate(const struct evaluation_request *request)
{
    struct evaluation *evaluation = xcalloc(1, sizeof *evaluation);
    const struct submission *submission = &request->submission;

    evaluation->call.cancel = evaluation_free;
    evaluation->request = request;
    evaluation->remote = remote_read(submission);
    evaluation->task = (struct task){
        .job_id = submission->job_id,
        .needs = needs_of(submission, &evaluation->remote, request->shadow),
        .start = start_solving,
        .set_back = on_set_back,
        .done = on_solved,
        .context = evaluation,
    };
    evaluation->task.needs.takes_grader = !request->measures;
    evaluation->grading = grading_new(request->pool, submission, request->folder, &request->tickets,
                                      &evaluation->task);
    retry_init(&evaluation->planning, request->loop, plan_or_submit, evaluation);
    retry_start(&evaluation->planning);
    return &evaluation->call;
}
