#include "gateway/evaluate/evaluate.h"

#include "gateway/evaluate/plan.h"
#include "gateway/evaluate/testing.h"
#include "protocol/problem/standard_io.h"

struct evaluation {
    struct call call;
    const struct evaluation_request *request;
    struct call *step;
    struct plan plan;
    struct grading *grading;
    struct work work;
    struct result result;
    json_object *facts;
};

static void evaluation_free(struct call *call)
{
    struct evaluation *evaluation = (struct evaluation *)call;

    call_cancel(&evaluation->step);
    grading_free(evaluation->grading);
    plan_clear(&evaluation->plan);
    result_clear(&evaluation->result);
    json_object_put(evaluation->facts);
    free(evaluation);
}

static void finish(void *context, const char *failure)
{
    struct evaluation *evaluation = context;
    const struct evaluation_request *request = evaluation->request;

    evaluation->step = NULL;
    if (failure)
        result_fail(&evaluation->result, "%s", failure);
    request->done(request->context, &evaluation->result, evaluation->facts);
    evaluation_free(&evaluation->call);
}

static struct call *start_attempt(void *context, struct attempt *attempt)
{
    struct evaluation *evaluation = context;
    const struct evaluation_request *request = evaluation->request;
    const struct backend_config *backend = attempt->member->config;

    result_clear(&evaluation->result);
    json_object_put(evaluation->facts);
    evaluation->facts = json_new_object();
    request->started(request->context, backend->name);
    if (backend->kind == ADAPTER_GRADER)
        return grading_start(evaluation->grading, attempt, &evaluation->result, evaluation->facts);
    return testing_start(&evaluation->plan, attempt, &evaluation->result, evaluation->facts);
}

static void on_set_back(void *context, const char *backend, enum outcome outcome, const char *why)
{
    const struct evaluation_request *request = ((struct evaluation *)context)->request;

    request->set_back(request->context, backend, outcome, why);
}

static void submit_to_pool(struct evaluation *evaluation)
{
    evaluation->step = pool_submit(evaluation->request->pool, &evaluation->work);
}

static void on_planned(void *context, struct plan *plan, const char *failure)
{
    struct evaluation *evaluation = context;
    const struct evaluation_request *request = evaluation->request;
    struct demand *demand = &evaluation->work.demand;

    evaluation->step = NULL;
    if (failure) {
        /* A grader has its own idea of a package and of a language. */
        demand->takes_executor = false;
        if (pool_serves(request->pool, demand))
            submit_to_pool(evaluation);
        else
            finish(evaluation, failure);
        return;
    }
    evaluation->plan = *plan;
    *plan = (struct plan){0};
    if (standard_io_refuse(evaluation->plan.package, evaluation->plan.language,
                           request->submission.file_name, evaluation->plan.source_bytes,
                           &evaluation->result))
        finish(evaluation, NULL);
    else
        submit_to_pool(evaluation);
}

/* The backend or group that has the problem, if the problem names one. */
static const char *remote_judge(const struct submission *submission)
{
    json_object *remote =
        json_member(submission->problem_version_props, "remote", json_type_object);

    if (!remote)
        remote = json_member(submission->config, "remote", json_type_object);
    return json_member_string(remote, "judge");
}

struct call *evaluate(const struct evaluation_request *request)
{
    struct evaluation *evaluation = xcalloc(1, sizeof *evaluation);
    const struct submission *submission = &request->submission;
    const struct language *official = language_find(submission->language);

    evaluation->call.cancel = evaluation_free;
    evaluation->request = request;
    evaluation->facts = json_new_object();
    evaluation->work = (struct work){
        .job_id = submission->job_id,
        .demand = {.problem_type = submission->problem_type,
                   .language = official ? official->id : submission->language,
                   .judge = remote_judge(submission),
                   .takes_executor = true,
                   .takes_grader = true},
        .attempt = start_attempt,
        .set_back = on_set_back,
        .done = finish,
        .context = evaluation,
    };
    evaluation->grading =
        grading_new(submission, request->folder, &request->tickets, &evaluation->work.demand);

    if (pool_has(request->pool, ADAPTER_EXECUTOR, submission->problem_type))
        evaluation->step =
            plan_make(request->loop, submission, request->folder, on_planned, evaluation);
    else
        submit_to_pool(evaluation);
    return &evaluation->call;
}
