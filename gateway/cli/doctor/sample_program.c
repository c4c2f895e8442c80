#include "gateway/cli/doctor/sample_program.h"

#include <sys/param.h>

#include "gateway/pool/probe.h"
#include "protocol/base/text.h"
#include "protocol/problem/outcome.h"

#define DEADLINE_MS (2 * MINUTE_MS)
#define AMPLE \
    { \
        5 * SECOND_MS, 256 * MIB, 64 * KIB \
    }
#define LITTLE_TIME \
    { \
        200, 256 * MIB, 64 * KIB \
    }
#define LITTLE_MEMORY \
    { \
        5 * SECOND_MS, 64 * MIB, 64 * KIB \
    }
#define EXPECTED "right"

extern const char sample_source_c[], sample_source_python[];

/* The program's input tells it what to do. */
static const struct probe_run modes[] = {
    {"timed1", "work", AMPLE},     {"timed2", "work", AMPLE},          {"timed3", "work", AMPLE},
    {"wrong", "err", AMPLE},       {"crash", "crash", AMPLE},          {"exit", "fail", AMPLE},
    {"slow", "loop", LITTLE_TIME}, {"hungry", "hoard", LITTLE_MEMORY},
};

static const struct behaviour {
    const char *mode;
    const char *description;
    enum test_reason reason;
} behaviours[] = {
    {"work", "a correct program", REASON_NONE},
    {"err", "a wrong program", REASON_WRONG_ANSWER},
    {"crash", "a program that aborts", REASON_RUNTIME_ERROR},
    {"fail", "a program that exits with 3", REASON_RUNTIME_ERROR},
    {"loop", "an endless loop", REASON_TIME_LIMIT},
    {"hoard", "a program that uses 100 MiB where 64 are allowed", REASON_MEMORY_LIMIT},
};

const char *sample_source(const struct language *language)
{
    if (language->unofficial)
        return NULL;
    return sample_is_compiled(language) ? sample_source_c : sample_source_python;
}

bool sample_is_compiled(const struct language *language)
{
    return !text_equal(language->family->name, "python");
}

static const struct behaviour *behaviour_on(const char *mode)
{
    const struct behaviour *behaviour = behaviours;

    while (!text_equal(behaviour->mode, mode))
        behaviour++;
    return behaviour;
}

/* By the rules that a job's tests are judged by. */
static bool check_run(const struct behaviour *behaviour, const struct run *run, struct error *error)
{
    struct comparison comparison = {.equal = probe_printed(run, EXPECTED, error)};
    enum test_reason reason = outcome_of_run(&run->result, &run->limits, &comparison).reason;

    return reason == behaviour->reason ||
           error_set(error, "%s got \"%s\" in place of \"%s\"", behaviour->description,
                     test_reason_verdict(reason), test_reason_verdict(behaviour->reason));
}

static bool check_runs(void *time_ms, const struct run *runs, struct error *error)
{
    int64_t fastest_ms = INT64_MAX;

    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        const struct behaviour *behaviour = behaviour_on(modes[i].input);

        if (!check_run(behaviour, &runs[i], error))
            return false;
        if (behaviour->reason == REASON_NONE)
            fastest_ms = MIN(fastest_ms, runs[i].result.time_ms);
    }
    *(int64_t *)time_ms = fastest_ms;
    return fastest_ms > 0 || error_set(error, "a long computation took no time");
}

struct call *sample_run(const struct backend *backend, const struct backend_language *language,
                        int64_t *time_ms, outcome_fn *done, void *context)
{
    struct probe_program program = {
        .language = language,
        .source = sample_source(language->language),
        .runs = modes,
        .run_count = COUNT_OF(modes),
        .deadline_ms =
            backend_config(backend)->timeout_ms ? backend_config(backend)->timeout_ms : DEADLINE_MS,
        .check = check_runs,
    };

    program.context = time_ms;
    return probe_run_program(backend_context(backend), program, done, context);
}
