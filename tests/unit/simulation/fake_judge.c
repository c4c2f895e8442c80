/* An adapter whose judge is a struct sim_judge, and whose programs do as their jobs say. */
#include "tests/unit/simulation/simulation.h"

#include <errno.h>
#include <signal.h>
#include <utlist.h>

#include "protocol/base/shortage.h"
#include "protocol/base/text.h"

#define COMPILE_MS 20
#define SPEED_CHECK_MS 50
#define PROBE_OUTPUT "1012"

struct fake_judge {
    struct judge judge;
    struct sim_judge *sim;
    const char *missing_language; /* as of the last probe */
};

struct sim_call {
    struct call call;
    struct fake_judge *judge;
    struct timer *timer;
    int64_t began;
    int64_t slowness;
    struct sim_job *job; /* NULL for a probe */
    struct execution *execution;
    struct ticket *ticket;
    bool has_crashed;
    bool is_half_read;
    outcome_fn *done;
    void *context;
    struct sim_call *prev, *next;
};

static void sim_call_free(struct call *base)
{
    struct sim_call *call = (struct sim_call *)base;
    struct sim_judge *judge = call->judge->sim;

    DL_DELETE(judge->open_calls, call);
    judge->running--;
    judge->busy_ms += clock_steady_ms() - call->began;
    judge->probing_ms += call->job ? 0 : clock_steady_ms() - call->began;
    timer_free(call->timer);
    free(call);
}

static bool behaves(const struct sim_call *call, enum behaviour behaviour)
{
    return call->job && call->job->behaviour == behaviour;
}

static bool happens(uint32_t one_in)
{
    return one_in && fake_random(one_in) == 0;
}

static bool is_among(const uint32_t tests[2], const struct run *run)
{
    return tests[run->id[0] - '1'] >> (run->id[1] - 'a') & 1;
}

static int64_t time_of(const struct sim_call *call, const struct run *run)
{
    int64_t time_ms = call->job ? call->job->run_ms : 1;

    if (!call->job) {
        struct buffer input = {0};
        struct error error;

        file_read(run->stdin_path, KIB, &input, &error);
        time_ms = *buffer_text(&input) == 'g' ? SPEED_CHECK_MS : 1;
        buffer_clear(&input);
    } else if (is_among(call->job->slow_tests, run)) {
        time_ms = HOUR_MS;
    }
    return MIN(time_ms * call->slowness, run_stop_time_ms(run->limits.time_ms));
}

static void carry_out_run(const struct sim_call *call, struct run *run)
{
    const struct sim_judge *judge = call->judge->sim;
    bool is_wrong =
        behaves(call, BEHAVES_WRONG) || (call->job && is_among(call->job->wrong_tests, run));
    const char *output = !call->job ? PROBE_OUTPUT : is_wrong ? "no" : "right";
    bool is_cut = happens(judge->cuts_one_in);
    struct error error;

    run->result = (struct run_result){.time_ms = time_of(call, run)};
    if (behaves(call, BEHAVES_TOO_LARGE) ||
        (call->job && (judge->overstates_memory || call->job->too_large_on == judge)))
        run->result.status = RUN_MEMORY_LIMIT;
    if (happens(judge->kills_one_in)) {
        run->result = (struct run_result){.status = RUN_SIGNALLED, .signal = SIGKILL};
        is_cut = true;
    }
    if (call->job)
        call->job->runs++;
    file_write(run->stdout_path, output, strlen(output) - is_cut, &error);
    call->execution->run_ended(call->execution, run);
}

static void give_result(const struct sim_call *call)
{
    if (call->ticket) {
        call->ticket->state = TICKET_GRADED;
        call->ticket->result = (struct result){
            .verdict = xstrdup(behaves(call, BEHAVES_RIGHT) ? "Accepted" : "Wrong answer"),
            .max_score = 1};
    } else if (!call->execution) {
        call->judge->missing_language = call->judge->sim->missing_language;
    } else if (behaves(call, BEHAVES_UNCOMPILABLE)) {
        call->execution->program.refused = true;
    } else {
        for (size_t i = 0; i < call->execution->run_count; i++)
            carry_out_run(call, &call->execution->runs[i]);
    }
}

static void crash(struct sim_judge *judge)
{
    struct sim_call *call;

    judge->crashes++;
    judge->back_at = clock_steady_ms() + judge->restart_ms;
    DL_FOREACH (judge->open_calls, call) {
        call->has_crashed = true;
        timer_set(call->timer, fake_random(5));
    }
}

static const char *find_trouble(const struct sim_call *call)
{
    const struct sim_judge *judge = call->judge->sim;

    if (judge->meets_shortage) {
        shortage_note(EMFILE);
        return "Too many open files";
    }
    if (judge->is_down || call->has_crashed || call->began < judge->back_at ||
        (call->job && happens(judge->fails_one_in)))
        return "connection refused";
    if (call->execution &&
        text_equal(judge->missing_language, call->execution->program.language->id))
        return "no such compiler";
    return behaves(call, BEHAVES_POISONOUS) ? "exit status 1" : NULL;
}

static void on_call_due(void *context)
{
    struct sim_call *call = context;
    struct sim_call ended = *call;

    if (behaves(call, BEHAVES_DEADLY) && !call->has_crashed &&
        call->began >= call->judge->sim->back_at) {
        crash(call->judge->sim);
        return;
    }
    if (call->judge->sim->answers_slowly && !call->is_half_read) {
        call->is_half_read = true;
        timer_set(call->timer, 1);
        return;
    }
    const char *trouble = find_trouble(call);

    sim_call_free(&call->call);
    if (trouble) {
        ended.done(ended.context, OUTCOME_FAILED, trouble);
    } else if (ended.job && ended.judge->sim->is_busy) {
        ended.done(ended.context, OUTCOME_BUSY, "overloaded");
    } else {
        give_result(&ended);
        ended.done(ended.context, OUTCOME_DONE, NULL);
    }
}

static struct sim_job *read_job(const char *source_path)
{
    struct buffer source = {0};
    struct error error;

    file_read(source_path, KIB, &source, &error);
    char *end;
    long number = strtol(buffer_text(&source), &end, 10);
    bool is_job = end != buffer_text(&source);

    buffer_clear(&source);
    return is_job ? &sim.submitted[number] : NULL;
}

static struct call *start_call(struct judge *base, struct sim_call wanted, size_t runs)
{
    struct sim_call *call = xcalloc(1, sizeof *call);
    struct sim_judge *judge = ((struct fake_judge *)base)->sim;
    int64_t takes_ms = COMPILE_MS;

    *call = wanted;
    call->call.cancel = sim_call_free;
    call->judge = (struct fake_judge *)base;
    call->began = clock_steady_ms();
    call->timer = timer_new(NULL, on_call_due, call);
    call->slowness = MAX(judge->slowness, 1);
    for (size_t i = 0; i < runs && !judge->is_down && !judge->is_busy; i++)
        takes_ms += call->execution ? time_of(call, &call->execution->runs[i]) : call->job->run_ms;
    timer_set(call->timer, takes_ms);
    DL_APPEND(judge->open_calls, call);
    judge->running++;
    judge->most_running = MAX(judge->most_running, judge->running);
    judge->calls += call->job != NULL;
    judge->probes += call->job == NULL;
    if (call->job)
        call->job->calls++;
    if (call->job && judge->on_job_call)
        judge->on_job_call();
    return &call->call;
}

static struct call *probe(struct judge *judge, outcome_fn *done, void *context)
{
    return start_call(judge, (struct sim_call){.done = done, .context = context}, 0);
}

static bool offers(const struct judge *judge, const struct backend_language *language)
{
    return !text_equal(((const struct fake_judge *)judge)->missing_language, language->id);
}

static struct call *execute(struct judge *judge, struct execution *execution, outcome_fn *done,
                            void *context)
{
    return start_call(judge,
                      (struct sim_call){.job = read_job(execution->program.source_path),
                                        .execution = execution,
                                        .done = done,
                                        .context = context},
                      execution->run_count);
}

static struct call *submit(struct judge *judge, struct ticket *ticket, outcome_fn *done,
                           void *context)
{
    struct sim_job *job = read_job(ticket->submission->source_path);

    assert_non_null(job);
    return start_call(
        judge, (struct sim_call){.job = job, .ticket = ticket, .done = done, .context = context},
        job->package->tests);
}

static void close_judge(struct judge *judge)
{
    free(judge);
}

static struct judge *open_judge(const struct judge_setup *setup)
{
    static const struct judge_calls executor = {
        .close = close_judge, .probe = probe, .offers = offers, .execute = execute};
    static const struct judge_calls grader = {.close = close_judge, .submit = submit};
    struct fake_judge *judge = xcalloc(1, sizeof *judge);

    judge->sim = (struct sim_judge *)setup->options;
    judge->judge.calls = judge->sim->kind == ADAPTER_EXECUTOR ? &executor : &grader;
    judge->judge.keeps_builds = judge->sim->keeps_builds;
    return &judge->judge;
}

const struct adapter fake_judge_adapter = {.name = "fake", .open = open_judge};
