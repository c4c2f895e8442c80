#include "adapters/go_judge/ending.h"

#include <signal.h>
#include <string.h>

#include "protocol/base/text.h"

/* The judge gives only totals. A run that the clock stopped counts as idle if it had the processor
 * for less than one part in this many. */
#define IDLE_SHARE 100

/* What the judge said, not yet weighed. */
struct account {
    const char *status;
    int64_t code; /* of the exit or the signal */
    int64_t time_ms;
    int64_t wall_ms;
    int64_t memory_bytes;
    bool output_overflowed;
    bool discarded_overflowed;
    bool file_too_large;
};

static bool read_amount(json_object *reported, const char *name, int64_t *amount)
{
    return json_member_int(reported, name, amount) && *amount >= 0 && *amount < INT64_MAX / 2;
}

static bool read_numbers(json_object *reported, struct account *account, struct error *error)
{
    int64_t time_ns, wall_ns;

    account->status = json_member_string(reported, "status");
    if (!account->status || !read_amount(reported, "exitStatus", &account->code) ||
        !read_amount(reported, "time", &time_ns) || !read_amount(reported, "runTime", &wall_ns) ||
        !read_amount(reported, "memory", &account->memory_bytes) || account->code > UINT8_MAX)
        return error_set(error, "a result lacks its status or a measurement");
    account->time_ms = (time_ns + NANOSECONDS_PER_MS - 1) / NANOSECONDS_PER_MS;
    account->wall_ms = wall_ns / NANOSECONDS_PER_MS;
    return true;
}

static enum outcome read_file_error(json_object *entry, struct account *account,
                                    struct error *error)
{
    const char *type = json_member_string(entry, "type");
    const char *message = json_member_string(entry, "message");

    if (text_equal(type, "CollectSizeExceeded")) {
        if (text_equal(json_member_string(entry, "name"), CMD_DISCARDED))
            account->discarded_overflowed = true;
        else
            account->output_overflowed = true;
    } else if (text_equal(type, "CopyOutSizeExceeded")) {
        account->file_too_large = true;
    } else if (text_equal(type, "CopyInCopyContent") && message && strstr(message, "no space")) {
        error_set(error, "the files of a run do not fit in go-judge's work folder; raise the size "
                         "of /w in its mount.yaml or -tmp-fs-param");
        return OUTCOME_UNFIT;
    } else {
        error_set(error, "go-judge could not copy a file: %s", json_print(entry));
        return OUTCOME_FAILED;
    }
    return OUTCOME_DONE;
}

static enum outcome read_file_errors(json_object *reported, struct account *account,
                                     struct error *error)
{
    json_object *entries = json_member(reported, "fileError", json_type_array);
    size_t count = entries ? json_object_array_length(entries) : 0;
    enum outcome outcome = OUTCOME_DONE;

    for (size_t i = 0; i < count && outcome == OUTCOME_DONE; i++)
        outcome = read_file_error(json_object_array_get_idx(entries, i), account, error);
    return outcome;
}

static bool says(const struct account *account, const char *status)
{
    return text_equal(account->status, status);
}

static bool exited(const struct account *account)
{
    if (account->code != 0)
        return says(account, "Nonzero Exit Status");
    if (says(account, "Output Limit Exceeded"))
        return account->output_overflowed || account->discarded_overflowed;
    return says(account, "Accepted") || (says(account, "File Error") && account->file_too_large);
}

static bool was_signalled(const struct account *account)
{
    return (says(account, "Signalled") && account->code != 0) ||
           (says(account, "Dangerous Syscall") && account->code != 0) ||
           (says(account, "Output Limit Exceeded") && account->code == SIGXFSZ);
}

/* False if the status is unknown, or the numbers do not bear it out. */
static bool find_status(const struct account *account, const struct cmd_limits *limits,
                        enum run_status *status)
{
    bool timed_out = says(account, "Time Limit Exceeded");
    bool stopped = timed_out || (says(account, "Signalled") && account->code == SIGKILL);

    if (says(account, "Memory Limit Exceeded")) {
        *status = RUN_MEMORY_LIMIT;
        return account->memory_bytes > limits->memory_bytes;
    }
    if (timed_out && account->time_ms >= limits->time_ms)
        *status = RUN_CPU_LIMIT;
    else if (stopped && account->wall_ms >= limits->wall_ms)
        *status = account->time_ms < limits->wall_ms / IDLE_SHARE ? RUN_IDLE_LIMIT : RUN_WALL_LIMIT;
    else if (exited(account))
        *status = RUN_EXITED;
    else if (was_signalled(account))
        *status = RUN_SIGNALLED;
    else
        return false;
    return true;
}

enum outcome ending_read(json_object *reported, const struct cmd_limits *limits,
                         struct ending *ending, struct error *error)
{
    struct account account = {0};
    enum run_status status;

    if (!read_numbers(reported, &account, error))
        return OUTCOME_FAILED;
    enum outcome outcome = read_file_errors(reported, &account, error);
    if (outcome != OUTCOME_DONE)
        return outcome;
    if (!find_status(&account, limits, &status)) {
        const char *reason = json_member_string(reported, "error");

        error_set(error, "go-judge gave the unexpected status \"%.40s\": %s", account.status,
                  reason ? reason : "no reason was given");
        return OUTCOME_FAILED;
    }

    /* Neither of these need have stopped the run. */
    if (account.memory_bytes > limits->memory_bytes)
        status = RUN_MEMORY_LIMIT;
    else if (account.output_overflowed)
        status = RUN_OUTPUT_LIMIT;
    *ending = (struct ending){.result = {.status = status,
                                         .exit_code = status == RUN_EXITED ? (int)account.code : 0,
                                         .signal = status == RUN_SIGNALLED ? (int)account.code : 0,
                                         .time_ms = account.time_ms,
                                         .memory_bytes = account.memory_bytes},
                              .file_too_large = account.file_too_large};
    return OUTCOME_DONE;
}
