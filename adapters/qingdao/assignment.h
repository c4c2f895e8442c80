/* An execution as the worker threads see it. They cannot be interrupted, so an assignment owns
 * copies of all that they need, and lasts until its last holder lets go. Only one holder touches it
 * at a time. */
#pragma once

#include "adapters/shared/build_end.h"
#include "adapters/shared/launcher/wire.h"
#include "adapters/shared/toolchain.h"
#include "protocol/base/worker.h"

struct assigned_run {
    char *stdin_path;
    struct string_list argv; /* with the program, and its files under the launcher's names */
    struct string_list environment;
    struct string_list files; /* paths here */
    struct string_list names; /* of the same files, in the run's folder */
    struct run_limits limits;
    int64_t input_bytes; /* with its files */
    int64_t expected_bytes;

    char *output_path;
    struct run_result result;
};

struct assignment {
    size_t holders;
    char *launcher;
    struct toolchain toolchain;
    struct string_list build_environment;
    char *source_path;
    bool keeps_build;
    struct assigned_run *runs;
    size_t run_count;
    char *program_path, *request_path, *answer_path, *report_path;

    /* How far it has come. */
    bool has_program;
    size_t runs_done;
    bool is_out_of_room; /* the next step needs the full room */

    /* Of the last request. */
    uint8_t key[WIRE_KEY_BYTES];
    size_t runs_end; /* it asked for the runs before this one */
    int64_t longest_ms;
    char *build_messages; /* NULL if it built nothing */
    struct build_end build;

    /* Of the last chore. */
    bool ok;
    struct error error;
};

NEVER_NULL struct assignment *assignment_new(const struct execution *execution, const char *folder,
                                             const char *launcher);
NEVER_NULL struct assignment *assignment_hold(struct assignment *assignment);

/* Takes a pointer to void so that it can end a chore. NULL is allowed. */
void assignment_release(void *held);

/* Writes a request for the next steps to `request_path`. */
extern const struct work_type assignment_write_request;

/* Reads `answer_path`, and leaves each output and the program in its file. */
extern const struct work_type assignment_read_answer;

/* The second half of that: checks the seal of `report_path`, and unpacks it. */
bool assignment_read_report(struct assignment *assignment);
