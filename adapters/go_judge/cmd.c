#include "adapters/go_judge/cmd.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "protocol/base/text.h"

#define SEARCH_PATH "PATH=/usr/local/bin:/usr/bin:/bin"

/* The judge stops a run by one stopwatch and reports another, which may be a little behind. */
#define CLOCK_SLACK_MS 200

json_object *cmd_new(const struct string_list *argv, const struct string_list *environment,
                     const struct cmd_limits *limits)
{
    json_object *cmd = json_new_object(), *variables = json_new_strings(environment);

    json_append(variables, json_new_string(SEARCH_PATH));
    json_set(cmd, "args", json_new_strings(argv));
    json_set(cmd, "env", variables);
    json_set_int(cmd, "cpuLimit", limits->time_ms * NANOSECONDS_PER_MS);
    json_set_int(cmd, "clockLimit", (limits->wall_ms + CLOCK_SLACK_MS) * NANOSECONDS_PER_MS);
    json_set_int(cmd, "memoryLimit", limits->memory_bytes);
    json_set_int(cmd, "stackLimit", run_stack_bytes(limits->memory_bytes));
    json_set_int(cmd, "procLimit", limits->processes);
    json_set(cmd, "copyIn", json_new_object());
    return cmd;
}

void cmd_set_streams(json_object *cmd, json_object *in, json_object *out, json_object *errors)
{
    json_object *streams = json_new_array();

    /* Unlike json_append(), this adds NULL as null. */
    json_object_array_add(streams, in);
    json_object_array_add(streams, out);
    json_object_array_add(streams, errors);
    json_set(cmd, "files", streams);
}

void cmd_add_file(json_object *cmd, const char *name, json_object *file)
{
    json_set(json_member(cmd, "copyIn", json_type_object), name, file);
}

void cmd_keep(json_object *cmd, const char *name, int64_t max_bytes)
{
    struct string_list names = {0};

    string_list_printf(&names, "%s?", name);
    json_set(cmd, "copyOutCached", json_new_strings(&names));
    json_set_int(cmd, "copyOutMax", max_bytes);
    string_list_clear(&names);
}

json_object *cmd_empty_file(void)
{
    json_object *file = json_new_object();

    json_set_string(file, "content", "");
    return file;
}

/* Through a pipe, since a file in the run's folder would count as the run's memory. */
json_object *cmd_collector(const char *name, int64_t max_bytes)
{
    json_object *collector = json_new_object();

    json_set_string(collector, "name", name);
    json_set_int(collector, "max", max_bytes);
    json_set_bool(collector, "pipe", true);
    return collector;
}

json_object *cmd_alone(json_object *cmd)
{
    json_object *request = json_new_object(), *cmds = json_new_array();

    json_append(cmds, cmd);
    json_set(request, "cmd", cmds);
    return request;
}

static json_object *pipe_end(int cmd_index, int fd)
{
    json_object *end = json_new_object();

    json_set_int(end, "index", cmd_index);
    json_set_int(end, "fd", fd);
    return end;
}

/* Through the judge, which drops what is written after the reader has ended. A bare pipe would
 * kill the writer for that. */
static json_object *pipe_between(int writer, int reader)
{
    json_object *mapping = json_new_object();

    json_set(mapping, "in", pipe_end(writer, STDOUT_FILENO));
    json_set(mapping, "out", pipe_end(reader, STDIN_FILENO));
    json_set_bool(mapping, "proxy", true);
    return mapping;
}

json_object *cmd_join(json_object *first, json_object *second)
{
    json_object *request = cmd_alone(first), *pipes = json_new_array();

    json_append(json_member(request, "cmd", json_type_array), second);
    json_append(pipes, pipe_between(0, 1));
    json_append(pipes, pipe_between(1, 0));
    json_set(request, "pipeMapping", pipes);
    return request;
}

/* The judge gives only totals. A run that the clock stopped counts as idle if it had the processor
 * for less than one part in this many. */
#define IDLE_SHARE 100

/* What the judge said, not yet weighed. */
struct cmd_result {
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

static bool read_numbers(json_object *reported, struct cmd_result *said, struct error *error)
{
    int64_t time_ns, wall_ns;

    said->status = json_member_string(reported, "status");
    if (!said->status || !read_amount(reported, "exitStatus", &said->code) ||
        !read_amount(reported, "time", &time_ns) || !read_amount(reported, "runTime", &wall_ns) ||
        !read_amount(reported, "memory", &said->memory_bytes) || said->code > UINT8_MAX)
        return error_set(error, "a result lacks its status or a measurement");
    said->time_ms = (time_ns + NANOSECONDS_PER_MS - 1) / NANOSECONDS_PER_MS;
    said->wall_ms = wall_ns / NANOSECONDS_PER_MS;
    return true;
}

static enum outcome read_file_error(json_object *entry, struct cmd_result *said,
                                    struct error *error)
{
    const char *type = json_member_string(entry, "type");
    const char *message = json_member_string(entry, "message");

    if (text_equal(type, "CollectSizeExceeded")) {
        if (text_equal(json_member_string(entry, "name"), CMD_DISCARDED))
            said->discarded_overflowed = true;
        else
            said->output_overflowed = true;
    } else if (text_equal(type, "CopyOutSizeExceeded")) {
        said->file_too_large = true;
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

static enum outcome read_file_errors(json_object *reported, struct cmd_result *said,
                                     struct error *error)
{
    json_object *entries = json_member(reported, "fileError", json_type_array);
    size_t count = entries ? json_object_array_length(entries) : 0;
    enum outcome outcome = OUTCOME_DONE;

    for (size_t i = 0; i < count && outcome == OUTCOME_DONE; i++)
        outcome = read_file_error(json_object_array_get_idx(entries, i), said, error);
    return outcome;
}

static bool says(const struct cmd_result *said, const char *status)
{
    return text_equal(said->status, status);
}

static bool exited(const struct cmd_result *said)
{
    if (said->code != 0)
        return says(said, "Nonzero Exit Status");
    if (says(said, "Output Limit Exceeded"))
        return said->output_overflowed || said->discarded_overflowed;
    return says(said, "Accepted") || (says(said, "File Error") && said->file_too_large);
}

static bool was_signalled(const struct cmd_result *said)
{
    return (says(said, "Signalled") && said->code != 0) ||
           (says(said, "Dangerous Syscall") && said->code != 0) ||
           (says(said, "Output Limit Exceeded") && said->code == SIGXFSZ);
}

/* False if the status is unknown, or the numbers do not bear it out. */
static bool find_status(const struct cmd_result *said, const struct cmd_limits *limits,
                        enum run_status *status)
{
    bool timed_out = says(said, "Time Limit Exceeded");
    bool stopped = timed_out || (says(said, "Signalled") && said->code == SIGKILL);

    if (says(said, "Memory Limit Exceeded")) {
        *status = RUN_MEMORY_LIMIT;
        return said->memory_bytes > limits->memory_bytes;
    }
    if (timed_out && said->time_ms >= limits->time_ms)
        *status = RUN_CPU_LIMIT;
    else if (stopped && said->wall_ms >= limits->wall_ms)
        *status = said->time_ms < limits->wall_ms / IDLE_SHARE ? RUN_IDLE_LIMIT : RUN_WALL_LIMIT;
    else if (exited(said))
        *status = RUN_EXITED;
    else if (was_signalled(said))
        *status = RUN_SIGNALLED;
    else
        return false;
    return true;
}

enum outcome cmd_read_ending(json_object *reported, const struct cmd_limits *limits,
                             struct cmd_ending *ending, struct error *error)
{
    struct cmd_result said = {0};
    enum run_status status;

    if (!read_numbers(reported, &said, error))
        return OUTCOME_FAILED;
    enum outcome outcome = read_file_errors(reported, &said, error);
    if (outcome != OUTCOME_DONE)
        return outcome;
    if (!find_status(&said, limits, &status)) {
        const char *reason = json_member_string(reported, "error");

        error_set(error, "go-judge gave the unexpected status \"%.40s\": %s", said.status,
                  reason ? reason : "no reason was given");
        return OUTCOME_FAILED;
    }

    /* Neither of these need have stopped the run. */
    if (said.memory_bytes > limits->memory_bytes)
        status = RUN_MEMORY_LIMIT;
    else if (said.output_overflowed)
        status = RUN_OUTPUT_LIMIT;
    *ending = (struct cmd_ending){.result = {.status = status,
                                             .exit_code = status == RUN_EXITED ? (int)said.code : 0,
                                             .signal = status == RUN_SIGNALLED ? (int)said.code : 0,
                                             .time_ms = said.time_ms,
                                             .memory_bytes = said.memory_bytes},
                                  .file_too_large = said.file_too_large};
    return OUTCOME_DONE;
}
