/* The official Runner compares output as it arrives, and kills a program at a wrong token. A judge
 * lets it run on, so the outcome is the one that the kill would have left:
 *
 * - A limit on time or output that came later would never have been reached. The token decides.
 * - A crash, or a kill for memory, races with that kill, and counts whenever it does happen. Output
 *   is mostly flushed as a program ends, when the kill comes too late. They decide. */
#include "protocol/problem/outcome.h"

#include <stdio.h>
#include <string.h>

#define SIGNAL_EXIT_BASE 128
#define ABORT_EXIT_CODE 134
#define CLOSED_STREAM_EXIT_CODE 141

static const struct {
    const char *name;
    const char *verdict;
    const char *note;
} reasons[] = {
    [REASON_NONE] = {NULL, "Accepted", ""},
    [REASON_WRONG_ANSWER] = {"wrongAnswer", "Wrong answer", ""},
    [REASON_TIME_LIMIT] = {"timeLimit", "Time limit exceeded", "Time limit exceeded"},
    [REASON_MEMORY_LIMIT] = {"memoryLimit", "Memory limit exceeded", "Memory limit exceeded"},
    [REASON_OUTPUT_LIMIT] = {"outputLimit", "Output limit exceeded", "Output limit exceeded"},
    [REASON_RUNTIME_ERROR] = {"runtimeError", "Runtime error", "Runtime error"},
    [REASON_COMPILATION_ERROR] = {"compilationError", "Compilation error", "Compilation error"},
    [REASON_POLICY_VIOLATION] = {"policyViolation", "PolicyViolation", "Policy violation"},
};

/* By exit code: these are a judge's signal numbers, not this machine's. */
static const char *const deaths[] = {
    [132] = "illegal instruction",
    [ABORT_EXIT_CODE] = "aborted",
    [135] = "bus error",
    [136] = "arithmetic error, such as division by zero",
    [137] = "killed",
    [139] = "segmentation fault",
    [CLOSED_STREAM_EXIT_CODE] = "wrote to a closed stream",
    [143] = "terminated",
};

const char *test_reason_name(enum test_reason reason)
{
    return reasons[reason].name;
}

const char *test_reason_note(enum test_reason reason)
{
    return reasons[reason].note;
}

const char *test_reason_verdict(enum test_reason reason)
{
    return reasons[reason].verdict;
}

static PRINTF_LIKE(2, 3) void add_to_note(struct test_outcome *outcome, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(outcome->note + outcome->note_length, NOTE_BYTES - outcome->note_length, format,
              arguments);
    va_end(arguments);
    outcome->note_length = strlen(outcome->note);
}

struct test_outcome outcome_of_skipping(void)
{
    return (struct test_outcome){.comment = "Not run, since an earlier test has failed",
                                 .is_skipped = true};
}

struct test_outcome outcome_of_failure(enum test_reason reason)
{
    struct test_outcome outcome = {.reason = reason};

    add_to_note(&outcome, "%s", reasons[reason].note);
    return outcome;
}

struct test_outcome outcome_of_comparison(const struct comparison *comparison)
{
    if (comparison->equal)
        return (struct test_outcome){.reason = REASON_NONE, .percentage = 100};

    struct test_outcome outcome = {.reason = REASON_WRONG_ANSWER,
                                   .note_length = comparison->note_length};

    memcpy(outcome.note, comparison->note, comparison->note_length);
    return outcome;
}

static bool ended_by_itself(const struct run_result *run)
{
    return run->status == RUN_EXITED || run->status == RUN_SIGNALLED;
}

static bool crashed(const struct run_result *run)
{
    return run->status == RUN_SIGNALLED || (run->status == RUN_EXITED && run->exit_code != 0);
}

static long long exit_code_of(const struct run_result *run)
{
    return run->status == RUN_SIGNALLED ? SIGNAL_EXIT_BASE + (long long)run->signal
                                        : run->exit_code;
}

static struct test_outcome runtime_error(const struct run_result *run)
{
    struct test_outcome outcome = outcome_of_failure(REASON_RUNTIME_ERROR);
    long long code = exit_code_of(run);

    if (code >= 0 && code < (long long)COUNT_OF(deaths) && deaths[code])
        add_to_note(&outcome, ": %s (exit code %lld)", deaths[code], code);
    else
        add_to_note(&outcome, ", exit code %lld", code);
    return outcome;
}

static struct test_outcome time_limit(enum run_status status, const struct run_limits *limits)
{
    struct test_outcome outcome = outcome_of_failure(REASON_TIME_LIMIT);

    if (status == RUN_IDLE_LIMIT)
        add_to_note(&outcome, ": no processor time for %.1f s",
                    (double)run_idle_limit_ms(limits->time_ms) / SECOND_MS);
    else if (status == RUN_WALL_LIMIT)
        add_to_note(&outcome, ": the program kept running without finishing");
    return outcome;
}

/* A judge may let a program pass a limit and only report the measurement. */
static enum run_status status_by_measurement(const struct run_result *run,
                                             const struct run_limits *limits)
{
    if (ended_by_itself(run) && run->memory_bytes > limits->memory_bytes)
        return RUN_MEMORY_LIMIT;
    if ((ended_by_itself(run) || run->status == RUN_OUTPUT_LIMIT) && run->time_ms > limits->time_ms)
        return RUN_CPU_LIMIT;
    return run->status;
}

static struct test_outcome decide(const struct run_result *run, const struct run_limits *limits,
                                  const struct comparison *comparison)
{
    enum run_status status = status_by_measurement(run, limits);

    if (status == RUN_MEMORY_LIMIT)
        return outcome_of_failure(REASON_MEMORY_LIMIT);
    if (status == run->status && crashed(run))
        return runtime_error(run);
    if (status == RUN_EXITED || comparison->stops_program)
        return outcome_of_comparison(comparison);
    if (status == RUN_OUTPUT_LIMIT)
        return outcome_of_failure(REASON_OUTPUT_LIMIT);
    return time_limit(status, limits);
}

/* Nothing stops a program that has a checker, so there is no race. A WRONG outranks the limits on
 * time and output, but not a cause that the checker could not see: memory, idling or a crash. */
static struct test_outcome decide_with_checker(const struct run_result *run,
                                               const struct run_limits *limits,
                                               const struct judgement *judgement)
{
    enum run_status status = status_by_measurement(run, limits);
    bool outranks = status == RUN_MEMORY_LIMIT || status == RUN_IDLE_LIMIT;

    if (outranks || (judgement->accepted && status != RUN_EXITED))
        return decide(run, limits, &(struct comparison){.equal = true});
    if (crashed(run))
        return runtime_error(run);
    return (struct test_outcome){.reason = judgement->accepted ? REASON_NONE : REASON_WRONG_ANSWER,
                                 .percentage = judgement->percentage,
                                 .comment = judgement->comment};
}

static struct test_outcome measured(struct test_outcome outcome, const struct run_result *run)
{
    outcome.time_ms = run->time_ms;
    outcome.memory_bytes = run->memory_bytes;
    return outcome;
}

struct test_outcome outcome_of_run(const struct run_result *run, const struct run_limits *limits,
                                   const struct comparison *comparison)
{
    return measured(decide(run, limits, comparison), run);
}

struct test_outcome outcome_of_checked_run(const struct run_result *run,
                                           const struct run_limits *limits,
                                           const struct judgement *judgement)
{
    return measured(decide_with_checker(run, limits, judgement), run);
}

/* The official Runner goes on reading a program's output after the interactor has ended. A judge
 * that joins the two directly kills the program with SIGPIPE instead, which is not its fault. */
struct test_outcome outcome_of_interaction(const struct run_result *run,
                                           const struct run_limits *limits,
                                           const struct judgement *judgement)
{
    struct run_result drained = *run;

    if (crashed(run) && exit_code_of(run) == CLOSED_STREAM_EXIT_CODE) {
        drained.status = RUN_EXITED;
        drained.exit_code = 0;
    }
    return outcome_of_checked_run(&drained, limits, judgement);
}

bool outcome_is_abort(const struct run_result *run)
{
    return crashed(run) && exit_code_of(run) == ABORT_EXIT_CODE;
}

bool outcome_is_kill(const struct run_result *run)
{
    static const int signals[] = {1, 2, 9, 15}; /* HUP, INT, KILL and TERM */

    for (size_t i = 0; crashed(run) && i < COUNT_OF(signals); i++)
        if (exit_code_of(run) == SIGNAL_EXIT_BASE + signals[i])
            return true;
    return false;
}
