/* The parts of a request to POST /run. go-judge calls a command a Cmd. */
#pragma once

#include "adapters/go_judge/go_judge.h"

#define NANOSECONDS_PER_MS INT64_C(1000000)

/* The collector of what nobody reads. It may overflow. */
#define CMD_DISCARDED "discarded"

struct cmd_limits {
    int64_t time_ms; /* the processor time at which it is killed */
    int64_t wall_ms;
    int64_t memory_bytes;
    int processes;
};

/* A command with an empty folder. PATH is added to `environment`. */
NEVER_NULL json_object *cmd_new(const struct string_list *argv,
                                const struct string_list *environment,
                                const struct cmd_limits *limits);

/* These take the files over. A NULL stream is left for cmd_join(). */
void cmd_set_streams(json_object *cmd, json_object *in, json_object *out, json_object *errors);
void cmd_add_file(json_object *cmd, const char *name, json_object *file);

/* Has the judge store the collector or file of that name, if there is one, and return its id. */
void cmd_keep(json_object *cmd, const char *name, int64_t max_bytes);

NEVER_NULL json_object *cmd_empty_file(void);
NEVER_NULL json_object *cmd_collector(const char *name, int64_t max_bytes);

/* Whole requests, which take the commands over: one alone, or two that talk to each other. */
NEVER_NULL json_object *cmd_alone(json_object *cmd);
NEVER_NULL json_object *cmd_join(json_object *first, json_object *second);

/* How a command ended. The judge's status alone does not say: one stands for both time limits, and
 * an overflow shows in it only after a clean exit, where that of the discarded stream does too. */

struct cmd_ending {
    struct run_result result;
    bool file_too_large; /* the one named in cmd_keep(), which is then not stored */
};

/* Reads one element of the answer to POST /run. Sets the error unless it is OUTCOME_DONE. */
enum outcome cmd_read_ending(json_object *reported, const struct cmd_limits *limits,
                             struct cmd_ending *ending, struct error *error);
