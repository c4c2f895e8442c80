#include "adapters/go_judge/cmd.h"

#include <unistd.h>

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
