#include "adapters/judge0/limits.h"

#include <inttypes.h>
#include <sys/param.h>

#include "protocol/base/file.h"

/* The shell counts towards a run's time and memory. */
#define SHELL_MS 20
#define SHELL_KIB 2048

/* The judge's numbers, not this machine's. The shell reports a signal as an exit code. */
#define SIGNAL_KILL 9
#define SIGNAL_SEGMENTATION 11
#define SIGNAL_LAST 64
#define SIGNAL_EXIT_BASE 128

/* None is wanted, but versions before 1.13 refuse 0. */
#define EXTRA_MS 1

/* A run that used less than this part of its time on the clock was asleep, and not starved. */
#define IDLE_PARTS 20

static struct judge0_limits wanted_for(const struct program *program,
                                       const struct run_limits *limits)
{
    return (struct judge0_limits){.cpu_ms = run_stop_time_ms(limits->time_ms) + SHELL_MS,
                                  .wall_ms = run_wall_limit_ms(limits->time_ms),
                                  .stack_kib = howmany(run_stack_bytes(limits->memory_bytes), KIB),
                                  .memory_kib = howmany(limits->memory_bytes, KIB) + SHELL_KIB,
                                  .file_kib = limits->output_bytes / KIB + 1,
                                  .processes = program->language->unofficial ? UNOFFICIAL_PROCESSES
                                                                             : JUDGE0_PROCESSES};
}

struct judge0_limits judge0_limits_for(const struct judge0_capabilities *capabilities,
                                       const struct program *program,
                                       const struct run_limits *limits)
{
    const struct judge0_limits *most = &capabilities->most;
    struct judge0_limits wanted = wanted_for(program, limits);

    return (struct judge0_limits){.cpu_ms = MIN(wanted.cpu_ms, most->cpu_ms),
                                  .extra_ms = MIN(EXTRA_MS, most->extra_ms),
                                  .stack_kib = MIN(wanted.stack_kib, most->stack_kib),
                                  .wall_ms = MIN(wanted.wall_ms, most->wall_ms),
                                  .memory_kib = MIN(wanted.memory_kib, most->memory_kib),
                                  .file_kib = MIN(wanted.file_kib, most->file_kib),
                                  .processes = MIN(wanted.processes, most->processes)};
}

bool judge0_check_run(const struct judge0_capabilities *capabilities, const struct run *run,
                      struct error *error)
{
    if (run->expected_bytes >= capabilities->most.file_kib * KIB)
        return error_set(error,
                         "the output of test %s does not fit in Judge0's %" PRId64
                         " KiB; raise its MAX_MAX_FILE_SIZE",
                         run->id, capabilities->most.file_kib);
    for (size_t i = 0; i < run->files.count; i++)
        if (file_size(run->files.items[i]) > capabilities->unpacked_kib * KIB)
            return error_set(error,
                             "a file of test %s is over Judge0's %" PRId64
                             " KiB; raise its MAX_EXTRACT_SIZE",
                             run->id, capabilities->unpacked_kib);
    return true;
}

static int signal_of(const struct judge0_report *report)
{
    int passed_on = report->exit_code - SIGNAL_EXIT_BASE;

    return passed_on > 0 && passed_on <= SIGNAL_LAST ? passed_on : report->signal;
}

/* The peak alone proves nothing: it includes cached files, which the kernel drops at the limit. */
static enum run_status status_of(const struct judge0_report *report,
                                 const struct judge0_limits *given, const struct run_limits *limits)
{
    bool is_full = report->memory_kib >= given->memory_kib - given->memory_kib / 10;

    if (report->status != JUDGE0_TIME_LIMIT && signal_of(report) == SIGNAL_KILL && is_full)
        return RUN_MEMORY_LIMIT;
    if (report->stdout_bytes >= given->file_kib * KIB) /* some runtimes ignore SIGXFSZ */
        return RUN_OUTPUT_LIMIT;
    /* Standard error of a plain submission shares the limit, which the caller can raise. */
    if (report->stderr_bytes >= given->file_kib * KIB &&
        given->file_kib * KIB > limits->output_bytes && limits->output_bytes < RUN_OUTPUT_BYTES)
        return RUN_OUTPUT_LIMIT;
    if (report->status != JUDGE0_TIME_LIMIT)
        return signal_of(report) ? RUN_SIGNALLED : RUN_EXITED;
    if (report->time_ms > limits->time_ms || report->time_ms >= given->cpu_ms)
        return RUN_CPU_LIMIT;
    if (report->time_ms < report->wall_ms / IDLE_PARTS &&
        report->wall_ms >= run_idle_limit_ms(limits->time_ms))
        return RUN_IDLE_LIMIT;
    return RUN_WALL_LIMIT;
}

/* Names the maximum of Judge0's that stopped a run which might have been right; otherwise NULL. */
static const char *unjust_maximum(const struct judge0_submission *submission, const struct run *run)
{
    const struct judge0_limits *given = &submission->request.limits;
    const struct judge0_report *report = &submission->report;
    int64_t file_bytes = given->file_kib * KIB;
    const char *lowered_wall =
        given->wall_ms < run_wall_limit_ms(run->limits.time_ms) ? "MAX_WALL_TIME_LIMIT" : NULL;

    if (run->result.signal == SIGNAL_SEGMENTATION &&
        given->stack_kib * KIB < run->limits.memory_bytes &&
        report->memory_kib >= given->stack_kib - given->stack_kib / 10)
        return "MAX_STACK_LIMIT";
    switch (run->result.status) {
    case RUN_MEMORY_LIMIT:
        return given->memory_kib * KIB < run->limits.memory_bytes ? "MAX_MEMORY_LIMIT" : NULL;
    case RUN_CPU_LIMIT: /* a checker would call the output of one that was stopped early wrong */
        if (report->time_ms >= run_stop_time_ms(run->limits.time_ms))
            return NULL;
        return report->time_ms >= given->cpu_ms ? "MAX_CPU_TIME_LIMIT" : lowered_wall;
    case RUN_WALL_LIMIT:
        return report->time_ms >= report->wall_ms / IDLE_PARTS ? lowered_wall : NULL;
    case RUN_OUTPUT_LIMIT: /* a right output may be spaced more widely than the expected one */
        return file_bytes <= run->limits.output_bytes &&
                       (run->expected_bytes < 0 || 2 * run->expected_bytes >= file_bytes)
                   ? "MAX_MAX_FILE_SIZE"
                   : NULL;
    default: /* only our own scripts can discard standard error */
        return report->stderr_bytes >= file_bytes ? "MAX_MAX_FILE_SIZE" : NULL;
    }
}

bool judge0_judge_run(const struct judge0_submission *submission, const struct program *program,
                      struct run *run, struct error *error)
{
    const struct judge0_report *report = &submission->report;
    enum run_status status = status_of(report, &submission->request.limits, &run->limits);

    run->result = (struct run_result){
        .status = status,
        .exit_code = status == RUN_EXITED ? report->exit_code : 0,
        .signal = status == RUN_SIGNALLED ? signal_of(report) : 0,
        .time_ms = report->time_ms,
        .memory_bytes = MIN(MIN(report->memory_kib, INT32_MAX) * KIB, run->limits.memory_bytes)};

    const char *maximum = program->trusted ? NULL : unjust_maximum(submission, run);
    return !maximum ||
           error_set(error, "Judge0 stopped test %s short of the problem's limits; raise its %s",
                     run->id, maximum);
}
