/* Chooses a judge and follows one submission on it. DMOJ stores nothing, so whatever ends short of
 * a verdict leaves the ticket new, to be sent again under another id. */
#include "adapters/dmoj/machine.h"
#include "adapters/dmoj/problems_dir.h"
#include "adapters/dmoj/request.h"
#include "adapters/dmoj/transcript.h"
#include "adapters/shared/judge_call.h"
#include "protocol/base/text.h"

#define ALTERED_REMARK \
    "The source is not UTF-8 text, which is all that this judge takes. Its other bytes were " \
    "replaced with U+FFFD.\n"

struct dmoj_grading {
    struct call call;
    struct submission_handler handler;
    struct machine *machine; /* NULL once it is released or lost */
    struct ticket *ticket;
    json_object *spare_request; /* for a second try; NULL once that is made */
    struct run_limits limits;
    const char *remark;
    struct transcript transcript;
    outcome_fn *done;
    void *context;
};

/* The problem that a judge must list, to be of use for a job that names this one or none. */
static const char *problem_to_list(const char *named)
{
    return named ? named : PROBLEMS_DIR_SIGN;
}

/* A broken judge fails at once, and so is always free. Work waits for one that has not failed. */
static int rank(const struct machine *machine, const char *problem)
{
    return 2 * !machine_failed_lately(machine, problem) + machine_is_free(machine);
}

/* It may be occupied. NULL if none has both the problem and the executor. `only` is a judge's id,
 * or NULL for any. */
static struct machine *choose_judge(const struct bridge *bridge, const char *problem,
                                    const char *executor, const char *only, struct error *why)
{
    struct machine *best = NULL;
    bool problem_is_there = false;

    for (size_t i = 0; i < bridge->machine_count; i++) {
        struct machine *machine = &bridge->machines[i];

        if (!machine_has_problem(machine, problem) ||
            (only && !text_equal(machine->account->id, only)))
            continue;
        problem_is_there = true;
        if (machine_executor(machine, executor) &&
            (!best || rank(machine, problem) > rank(best, problem)))
            best = machine;
    }
    if (!best && text_equal(problem, PROBLEMS_DIR_SIGN))
        error_write(why, "no connected judge %s%.64s",
                    problem_is_there ? "that sees `problems_dir` has the executor "
                                     : "sees `problems_dir`",
                    problem_is_there ? executor : "");
    else if (!best && problem_is_there)
        error_write(why, "no connected judge that has the problem %s has the executor %.64s",
                    problem, executor);
    else if (!best)
        error_write(why, "no connected judge has the problem %s", problem);
    return best;
}

static bool could_ever_run(const struct bridge *bridge, const char *problem, const char *language,
                           struct error *why)
{
    if (!problem && !bridge->problems_dir)
        return error_set(why, "the job has no remote.problem, and the backend no `problems_dir`");
    if (problem && (!problem_id_is_usable(problem) || problems_dir_owns(problem)))
        return error_set(why,
                         problems_dir_owns(problem)
                             ? "the problem \"%.80s\" is the gateway's own"
                             : "the problem id \"%.80s\" is not made of " PROBLEM_ID_RULE,
                         problem);
    return language || error_set(why, "the submission has no language");
}

enum readiness dmoj_readiness(const struct judge *judge, const char *problem, const char *language,
                              struct error *why)
{
    const struct bridge *bridge = (const struct bridge *)judge;

    if (!could_ever_run(bridge, problem, language, why))
        return READINESS_FREE; /* so that `submit` refuses it at once */
    const struct machine *machine =
        choose_judge(bridge, problem_to_list(problem), dmoj_executor_for(language), NULL, why);

    if (!machine)
        return READINESS_ABSENT;
    return machine_is_free(machine) ? READINESS_FREE : READINESS_OCCUPIED;
}

static void release_judge(struct dmoj_grading *grading)
{
    if (grading->machine)
        machine_release(grading->machine, transcript_has_ended(&grading->transcript));
    grading->machine = NULL;
}

static void grading_free(struct call *call)
{
    struct dmoj_grading *grading = (struct dmoj_grading *)call;

    release_judge(grading);
    transcript_clear(&grading->transcript);
    json_object_put(grading->spare_request);
    free(grading);
}

static void end_grading(struct dmoj_grading *grading, const char *failure)
{
    release_judge(grading);
    grading->ticket->state = failure ? TICKET_NEW : TICKET_GRADED;
    grading->done(grading->context, failure ? OUTCOME_FAILED : OUTCOME_DONE, failure);
    grading_free(&grading->call);
}

static bool read_result(struct dmoj_grading *grading, struct error *error)
{
    const struct transcript *transcript = &grading->transcript;
    struct ticket *ticket = grading->ticket;

    if (hosting_applies(ticket))
        return transcript_conclude_hosted(transcript, grading->remark, ticket, error);
    return (transcript->stage != STAGE_GRADED ||
            machine_check_case_count(grading->machine, ticket->problem, transcript->row_count,
                                     error)) &&
           transcript_conclude(transcript, grading->limits, grading->remark, &ticket->result,
                               error);
}

static bool conclude(struct dmoj_grading *grading, struct error *error)
{
    struct ticket *ticket = grading->ticket;

    if (!read_result(grading, error))
        return false;
    if (ticket->refused && grading->transcript.stage == STAGE_NOT_COMPILED)
        machine_note_failure(grading->machine, problem_to_list(ticket->problem));
    else if (ticket->refused)
        machine_forget_failure(grading->machine, problem_to_list(ticket->problem));
    json_set_string(ticket->notes, "judge", grading->machine->account->id);
    json_set_int(ticket->notes, "id", grading->handler.submission_id);
    return true;
}

/* A loaded machine can spend DMOJ's usual 10 s on compiling a sound program. */
static void try_again(struct dmoj_grading *grading)
{
    struct machine *machine = grading->machine;

    transcript_clear(&grading->transcript);
    machine_release(machine, true);
    grading->handler.submission_id = ++machine->bridge->last_submission_id;
    machine_assign(machine, grading->spare_request, &grading->handler);
    grading->spare_request = NULL;
}

static void on_submission_packet(struct submission_handler *handler, json_object *packet)
{
    struct dmoj_grading *grading = CONTAINER_OF(handler, struct dmoj_grading, handler);
    struct error error;
    bool sound = transcript_add(&grading->transcript, packet, &error);

    if (sound && !transcript_has_ended(&grading->transcript))
        return;
    if (sound && grading->spare_request && transcript_compiler_timed_out(&grading->transcript)) {
        try_again(grading);
        return;
    }
    if (sound && conclude(grading, &error)) {
        end_grading(grading, NULL);
        return;
    }
    error_write_prefix(&error, "judge %s", grading->machine->account->id);
    machine_note_failure(grading->machine, problem_to_list(grading->ticket->problem));
    end_grading(grading, error.text);
}

static void on_judge_lost(struct submission_handler *handler, const char *why)
{
    struct dmoj_grading *grading = CONTAINER_OF(handler, struct dmoj_grading, handler);
    struct error error;

    error_write(&error, "judge %s was lost: %s", grading->machine->account->id, why);
    grading->machine = NULL;
    end_grading(grading, error.text);
}

static bool find_program_executor(const struct machine *machine, const struct package *package,
                                  struct dmoj_target *target, struct error *why)
{
    const char *role = hosting_program_role(package);

    if (!role)
        return true;
    const char *wanted = dmoj_executor_for(hosting_program_language(package)->id);

    target->program_executor = machine_executor(machine, wanted);
    return target->program_executor ||
           error_set(why, "judge %s lacks the executor %s, which the package's %s needs",
                     machine->account->id, wanted, role);
}

/* OUTCOME_DONE with a free judge and a request for it, or why the ticket cannot be sent. */
static enum outcome prepare_request(const struct bridge *bridge, const struct ticket *ticket,
                                    const char *problem, struct machine **machine,
                                    struct dmoj_request *request, struct error *why)
{
    const char *executor = dmoj_executor_for(ticket_language(ticket));

    *machine = choose_judge(bridge, problem_to_list(ticket->problem), executor,
                            json_member_string(ticket->refused, "judge"), why);
    if (!*machine)
        return OUTCOME_BUSY;
    if (!machine_is_free(*machine)) {
        error_write(why, "the judges that have %s are at work", problem);
        return OUTCOME_BUSY;
    }
    struct dmoj_target target = {problem, .executor = machine_executor(*machine, executor)};

    if (hosting_applies(ticket) &&
        !find_program_executor(*machine, ticket->read.package, &target, why))
        return OUTCOME_UNFIT;
    return request_make(request, ticket, &target, bridge->options, why);
}

static struct call *start_grading(struct bridge *bridge, struct ticket *ticket, const char *problem,
                                  outcome_fn *done, void *context)
{
    struct machine *machine;
    struct dmoj_request request;
    struct error why;
    enum outcome outcome = prepare_request(bridge, ticket, problem, &machine, &request, &why);

    if (outcome != OUTCOME_DONE)
        return judge_call_ended(bridge->setup->loop, outcome, why.text, done, context);
    struct dmoj_grading *grading = xcalloc(1, sizeof *grading);

    *grading = (struct dmoj_grading){
        .call = {grading_free},
        .handler = {++bridge->last_submission_id, on_submission_packet, on_judge_lost},
        .machine = machine,
        .ticket = ticket,
        .spare_request = json_object_get(request.packet),
        .limits = request.limits,
        .remark = request.source_was_altered ? ALTERED_REMARK : NULL,
        .done = done,
        .context = context};
    machine_assign(machine, request.packet, &grading->handler);
    return &grading->call;
}

/* A package is put in place first. */
struct dmoj_hosting {
    struct judge_call base;
    struct ticket *ticket;
};

static void on_package_graded(void *context, enum outcome outcome, const char *why)
{
    struct dmoj_hosting *hosting = context;

    hosting->base.step = NULL;
    judge_call_end(&hosting->base, outcome, why);
}

static void on_package_placed(void *context, const char *problem, const char *failure)
{
    struct dmoj_hosting *hosting = context;

    hosting->base.step = NULL;
    if (failure)
        judge_call_end(&hosting->base, OUTCOME_FAILED, failure);
    else
        hosting->base.step = start_grading((struct bridge *)hosting->base.judge, hosting->ticket,
                                           problem, on_package_graded, hosting);
}

static bool check_ticket(const struct bridge *bridge, const struct ticket *ticket,
                         struct error *why)
{
    if (!ticket->problem && !hosting_applies(ticket))
        return error_set(why, "the job has no remote.problem");
    return could_ever_run(bridge, ticket->problem, ticket_language(ticket), why) &&
           (ticket->problem || hosting_check(ticket, why));
}

struct call *dmoj_submit(struct judge *judge, struct ticket *ticket, outcome_fn *done,
                         void *context)
{
    struct bridge *bridge = (struct bridge *)judge;
    struct loop *loop = bridge->setup->loop;
    struct error why;

    ticket->state = TICKET_NEW;
    if (!check_ticket(bridge, ticket, &why))
        return judge_call_ended(loop, OUTCOME_UNFIT, why.text, done, context);
    if (ticket->problem)
        return start_grading(bridge, ticket, ticket->problem, done, context);
    if (hosting_refuse_source(ticket))
        return judge_call_ended(loop, OUTCOME_DONE, NULL, done, context);
    struct dmoj_hosting *hosting = judge_call_new(sizeof *hosting, judge, loop, done, context);

    hosting->ticket = ticket;
    hosting->base.step =
        problems_dir_place(bridge->problems_dir, ticket, on_package_placed, hosting);
    return &hosting->base.call;
}
