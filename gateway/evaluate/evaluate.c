#include "gateway/evaluate/evaluate.h"

#include "gateway/evaluate/remote.h"
#include "gateway/evaluate/shift.h"
#include "gateway/evaluate/testing.h"
#include "protocol/base/retry.h"
#include "protocol/base/text.h"

struct evaluation {
    struct call call;
    const struct evaluation_request *request;
    struct retry planning;
    bool is_planned; /* the gateway reads the package; no executor can take the job otherwise */
    int64_t trouble_since; /* 0 unless planning has failed */
    struct call *step;
    struct work solving;
    struct work checking;

    struct plan plan;
    struct sheet sheet; /* empty unless the latest attempt was an executor's */
    struct remote remote;
    struct grading *grading;
    struct result result;
};

static void evaluation_free(struct call *call)
{
    struct evaluation *evaluation = (struct evaluation *)call;

    retry_destroy(&evaluation->planning);
    call_cancel(&evaluation->step);
    grading_free(evaluation->grading);
    sheet_clear(&evaluation->sheet);
    plan_clear(&evaluation->plan);
    remote_clear(&evaluation->remote);
    result_clear(&evaluation->result);
    free(evaluation);
}

static void finish(struct evaluation *evaluation, const char *failure)
{
    const struct evaluation_request *request = evaluation->request;
    json_object *facts = json_new_object();

    evaluation->step = NULL;
    grading_add_facts(evaluation->grading, facts);
    if (failure)
        result_fail(&evaluation->result, "%s", failure);
    else if (evaluation->sheet.plan && !sheet_has_its_files(&evaluation->sheet))
        result_fail(&evaluation->result, "its work folder was emptied while it was being judged");
    else if (evaluation->sheet.plan)
        sheet_conclude(&evaluation->sheet, &evaluation->result, facts);
    request->done(request->context, &evaluation->result, facts);
    json_object_put(facts);
    evaluation_free(&evaluation->call);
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

    request->started(request->context, attempt->member->config->name);
    return shift_check(&evaluation->sheet, attempt, shift_end_attempt, attempt);
}

static void on_checked(void *evaluation, const char *failure)
{
    struct error reason;

    if (failure)
        error_set(&reason, "the checker could not be run: %s", failure);
    finish(evaluation, failure ? reason.text : NULL);
}

static struct call *start_solving(void *context, struct attempt *attempt)
{
    struct evaluation *evaluation = context;
    const struct evaluation_request *request = evaluation->request;
    const struct judging_config *judging = &pool_config(request->pool)->judging;
    const struct backend_config *backend = attempt->member->config;

    request->started(request->context, backend->name);
    if (backend->kind == ADAPTER_GRADER) {
        sheet_clear(&evaluation->sheet);
        return grading_start(evaluation->grading, attempt, &evaluation->result);
    }
    sheet_start(&evaluation->sheet, &evaluation->plan, request->builds_folder);
    return testing_start(
        &evaluation->sheet, attempt,
        (struct testing_options){.pool = request->pool,
                                 .demand = &evaluation->solving.demand,
                                 .may_spread = judging->spread && !request->measures,
                                 .retries = judging->retries});
}

static void submit_to_pool(struct evaluation *evaluation)
{
    evaluation->step = pool_submit(evaluation->request->pool, &evaluation->solving);
}

/* Whether the gateway reads the package itself. */
static bool is_planned_here(const struct pool *pool, const char *problem_type)
{
    if (text_equal(problem_type, OUTPUT_ONLY_TYPE))
        return !pool_has(pool, ADAPTER_GRADER, problem_type);
    return pool_has(pool, ADAPTER_EXECUTOR, problem_type);
}

/* For a job that the pool has given up on. True if a reload has left it another way to go. */
static bool reroute(struct evaluation *evaluation)
{
    const struct evaluation_request *request = evaluation->request;

    if (grading_rebind(evaluation->grading, request->pool))
        submit_to_pool(evaluation);
    else if (!evaluation->is_planned &&
             is_planned_here(request->pool, request->submission.problem_type))
        retry_start(&evaluation->planning);
    else
        return false;
    return true;
}

static void on_solved(void *context, const char *failure)
{
    struct evaluation *evaluation = context;
    const struct evaluation_request *request = evaluation->request;

    evaluation->step = NULL;
    if (failure && reroute(evaluation))
        return;
    if (failure || !evaluation->sheet.plan || !sheet_needs_checking(&evaluation->sheet)) {
        finish(evaluation, failure);
        return;
    }
    if (request->awaits_checker)
        request->awaits_checker(request->context);
    evaluation->step = pool_submit(request->pool, &evaluation->checking);
}

/* A grader has its own idea of a package and of a language. */
static void leave_to_graders(struct evaluation *evaluation, const char *failure)
{
    evaluation->solving.demand.takes_executor = false;
    if (pool_serves(evaluation->request->pool, &evaluation->solving.demand))
        submit_to_pool(evaluation);
    else
        finish(evaluation, failure);
}

static void follow_plan(struct evaluation *evaluation)
{
    const struct plan *plan = &evaluation->plan;
    struct demand *checking = &evaluation->checking.demand;
    struct error reason;

    if (plan->package->interactor.source_path)
        evaluation->solving.demand.interactor_language = plan->checker.language->id;
    if (plan->package->checker.source_path)
        checking->language = plan->checker.language->id;

    if (checking->language && !pool_serves(evaluation->request->pool, checking)) {
        error_set(&reason, "no backend can run the checker, which is in %s", checking->language);
        leave_to_graders(evaluation, reason.text);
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
        finish(evaluation, why);
}

static void on_planned(void *context, struct plan *plan, enum outcome outcome, const char *why)
{
    struct evaluation *evaluation = context;

    evaluation->planning.call = NULL;
    if (outcome == OUTCOME_FAILED) {
        plan_again(evaluation, why);
    } else if (outcome == OUTCOME_UNFIT) {
        leave_to_graders(evaluation, why);
    } else if (plan->result.verdict || plan->result.failure_reason) {
        evaluation->result = plan->result;
        plan->result = (struct result){0};
        finish(evaluation, NULL);
    } else {
        evaluation->plan = *plan;
        *plan = (struct plan){0};
        follow_plan(evaluation);
    }
}

static void begin(void *context)
{
    struct evaluation *evaluation = context;
    const struct evaluation_request *request = evaluation->request;

    evaluation->is_planned = is_planned_here(request->pool, request->submission.problem_type);
    evaluation->solving.demand.takes_executor = evaluation->is_planned;
    if (remote_refuse(&request->submission, &evaluation->result))
        finish(evaluation, NULL);
    else if (!evaluation->is_planned)
        submit_to_pool(evaluation);
    else
        evaluation->planning.call =
            plan_make(request->loop, pool_config(request->pool), &request->submission,
                      request->folder, on_planned, evaluation);
}

struct call *evaluate(const struct evaluation_request *request)
{
    struct evaluation *evaluation = xcalloc(1, sizeof *evaluation);
    const struct submission *submission = &request->submission;
    const struct language *official = language_find(submission->language);

    evaluation->call.cancel = evaluation_free;
    evaluation->request = request;
    evaluation->remote = remote_read(submission);
    evaluation->solving = (struct work){
        .job_id = submission->job_id,
        .demand = {.problem_type = submission->problem_type,
                   .language = official ? official->id : submission->language,
                   .judge = evaluation->remote.judge,
                   .problem = evaluation->remote.problem,
                   .takes_grader = !request->measures},
        .attempt = start_solving,
        .set_back = on_set_back,
        .done = on_solved,
        .context = evaluation,
    };
    evaluation->checking = (struct work){
        .job_id = submission->job_id,
        .demand = {.problem_type = submission->problem_type,
                   .takes_executor = true,
                   .checks = true},
        .attempt = start_checking,
        .set_back = on_set_back,
        .done = on_checked,
        .context = evaluation,
    };
    evaluation->grading = grading_new(request->pool, submission, request->folder, &request->tickets,
                                      &evaluation->solving.demand);
    retry_init(&evaluation->planning, request->loop, begin, evaluation);
    retry_start(&evaluation->planning);
    return &evaluation->call;
}
