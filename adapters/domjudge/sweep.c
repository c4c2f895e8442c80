/* Removes the problems that a gateway has uploaded, and that have had no submission for
 * `keep_unused`. The API can only take a problem out of a contest, so the jury's pages delete it,
 * with its submissions, and then its validator. Whatever fails is left for the next sweep. */
#include "adapters/domjudge/api.h"
#include "adapters/formats/hosting.h"
#include "protocol/base/log.h"
#include "protocol/base/text.h"

#define SWEEP_INTERVAL_MS (6 * HOUR_MS)
#define MAX_REMOVALS 1000 /* in one sweep */
#define NUMBER_DIGITS 18

struct domjudge_sweep {
    struct domjudge_call call;
    int64_t cutoff;
    json_object *unused;       /* {name, number} under each problem's id */
    struct string_list in_use; /* the names that jobs have asked for meanwhile */
    char *name;                /* of the problem that is being removed */
};

static void remove_next(struct domjudge_sweep *sweep);

static void on_validator_removed(void *context, enum outcome outcome, const char *why)
{
    struct domjudge_sweep *sweep = context;

    sweep->call.base.step = NULL;
    if (outcome != OUTCOME_DONE)
        log_warning("backend %s: the validator of %s stays: %s", sweep->call.domjudge->setup->name,
                    sweep->name, why);
    remove_next(sweep);
}

/* Takes `path` over. */
static void post(struct domjudge_sweep *sweep, char *path, outcome_fn *done)
{
    sweep->call.base.step = domjudge_visit(sweep->call.base.judge, "POST", path, NULL, done, sweep);
    free(path);
}

static void on_problem_removed(void *context, enum outcome outcome, const char *why)
{
    struct domjudge_sweep *sweep = context;

    sweep->call.base.step = NULL;
    if (outcome != OUTCOME_DONE) {
        judge_call_end(&sweep->call.base, outcome, why);
        return;
    }
    log_info("backend %s: the problem %s has long been unused, and is removed",
             sweep->call.domjudge->setup->name, sweep->name);
    post(sweep, xasprintf("/jury/executables/%s_cmp/delete", sweep->name), on_validator_removed);
}

static void remove_next(struct domjudge_sweep *sweep)
{
    json_object_object_foreach (sweep->unused, id, problem) {
        if (string_list_has(&sweep->in_use, json_member_string(problem, "name")))
            continue;
        text_replace(&sweep->name, json_member_string(problem, "name"));
        post(sweep, xasprintf("/jury/problems/%s/delete", json_member_string(problem, "number")),
             on_problem_removed);
        json_object_object_del(sweep->unused, id);
        return;
    }
    judge_call_end(&sweep->call.base, OUTCOME_DONE, NULL);
}

static bool take_submission(void *context, json_object *item, struct error *error)
{
    struct domjudge_sweep *sweep = context;
    struct domjudge_submission submission;

    if (!domjudge_read_submission(item, &submission, error))
        return false;
    if (submission.problem && (!submission.time || submission.time > sweep->cutoff))
        json_object_object_del(sweep->unused, submission.problem);
    return true;
}

static void on_submissions_listed(void *context, const struct domjudge_reply *reply)
{
    struct domjudge_sweep *sweep = context;

    if (!domjudge_end_on_failure(&sweep->call, reply))
        remove_next(sweep);
}

/* The pages know a problem by its number, which version 8 shows only if that is its id. */
static bool take_problem(void *context, json_object *problem, struct error *error)
{
    struct domjudge_sweep *sweep = context;
    const char *id = domjudge_member_id(problem, "id");
    const char *number = json_has(problem, "probid") ? domjudge_member_id(problem, "probid") : id;
    int64_t uploaded_at;

    (void)error;
    if (id && number && text_is_made_of(number, "0123456789", NUMBER_DIGITS) &&
        domjudge_uploaded_at(problem, &uploaded_at) && uploaded_at < sweep->cutoff &&
        json_object_object_length(sweep->unused) < MAX_REMOVALS) {
        json_object *entry = json_new_object();

        json_set_string(entry, "name", json_member_string(problem, "label"));
        json_set_string(entry, "number", number);
        json_set(sweep->unused, id, entry);
    }
    return true;
}

static void on_problems_listed(void *context, const struct domjudge_reply *reply)
{
    struct domjudge_sweep *sweep = context;

    if (domjudge_end_on_failure(&sweep->call, reply))
        return;
    if (json_object_object_length(sweep->unused) == 0)
        judge_call_end(&sweep->call.base, OUTCOME_DONE, NULL);
    else
        domjudge_send(&sweep->call,
                      (struct domjudge_request){"/submissions", .take = take_submission},
                      on_submissions_listed);
}

static void list_problems(void *context)
{
    domjudge_send(context, (struct domjudge_request){"/problems", .take = take_problem},
                  on_problems_listed);
}

static void sweep_clear(void *context)
{
    struct domjudge_sweep *sweep = context;

    sweep->call.domjudge->sweep = NULL;
    json_object_put(sweep->unused);
    string_list_clear(&sweep->in_use);
    free(sweep->name);
}

static void on_swept(void *context, enum outcome outcome, const char *why)
{
    if (outcome != OUTCOME_DONE)
        log_warning("backend %s: unused packages stay for now: %s",
                    ((struct domjudge *)context)->setup->name, why);
}

void domjudge_note_use(struct domjudge *domjudge, const char *name)
{
    if (!domjudge->sweep && clock_steady_ms() >= domjudge->next_sweep) {
        struct domjudge_sweep *sweep =
            domjudge_call_new(sizeof *sweep, &domjudge->judge, list_problems, on_swept, domjudge);

        sweep->call.clear = sweep_clear;
        sweep->cutoff = clock_wall_ms() - domjudge->options->keep_unused_ms;
        sweep->unused = json_new_object();
        domjudge->sweep = sweep;
        domjudge->next_sweep = clock_steady_ms() + SWEEP_INTERVAL_MS;
    }
    if (domjudge->sweep && !string_list_has(&domjudge->sweep->in_use, name))
        string_list_add(&domjudge->sweep->in_use, name);
}

void domjudge_stop_sweep(struct domjudge *domjudge)
{
    struct call *call = domjudge->sweep ? &domjudge->sweep->call.base.call : NULL;

    call_cancel(&call);
}
