#include "gateway/pool/probe.h"

#include <stdio.h>
#include <sys/param.h>

#include "gateway/pool/drill.h"

#define DEADLINE_MS (30 * SECOND_MS)

static const struct drill_run only_run = {
    .id = "probe",
    .input = "aj-gateway\n",
    .limits = {.time_ms = 3 * SECOND_MS, .memory_bytes = 256 * MIB, .output_bytes = 64 * KIB},
};

/* Each program prints the sum of the bytes of its input. */
static bool check(void *context, const struct run *run, struct error *error)
{
    char expected[16];
    int sum = 0;

    (void)context;
    if (run->result.status == RUN_SIGNALLED)
        return error_set(error, "a correct program died of signal %d", run->result.signal);
    if (run->result.status != RUN_EXITED)
        return error_set(error, "a tiny program was said to break a limit");
    if (run->result.exit_code != 0)
        return error_set(error, "a correct program ended with status %d", run->result.exit_code);
    for (const char *at = only_run.input; *at; at++)
        sum += *at;
    snprintf(expected, sizeof expected, "%d", sum);
    return drill_printed(run, expected, error);
}

struct call *probe_start(const struct member *member, const struct member_language *language,
                         outcome_fn *done, void *context)
{
    int64_t timeout_ms = member->config->timeout_ms;
    int64_t deadline_ms = timeout_ms ? MIN(timeout_ms, DEADLINE_MS) : DEADLINE_MS;

    if (!language)
        return drill_knock(member, deadline_ms, done, context);
    return drill_start(member,
                       (struct drill){.language = language->config,
                                      .source = language->config->probe_source,
                                      .runs = &only_run,
                                      .run_count = 1,
                                      .deadline_ms = deadline_ms,
                                      .check = check},
                       done, context);
}
