/* Jobe's REST API: how it is called, and what its answers mean when they are not the one wanted. */
#pragma once

#include "adapters/jobe/jobe.h"
#include "adapters/shared/judge_call.h"

/* The most processor time that a stock Jobe grants a request. It allows twice that on the clock. */
#define JOBE_CPU_SECONDS 120
#define JOBE_WALL_MS (2 * JOBE_CPU_SECONDS * SECOND_MS)

/* For all but the run itself: Jobe's wait for a free slot, the transfer, and its cleaning up. */
#define JOBE_TIMEOUT_MS MINUTE_MS

#define JOBE_SMALL_ANSWER_BYTES MIB

void jobe_open_endpoint(struct jobe *jobe);

/* For any answer but the one wanted. Never OUTCOME_DONE. */
enum outcome jobe_refusal(const struct jobe *jobe, const struct http_answer *answer,
                          struct error *error);

/* A run_spec in the language `c` that allows what the launcher needs. No text from outside may go
 * into either list of arguments, which Jobe joins into shell lines. */
json_object *jobe_new_run_spec(const char *source, const char *compile_arguments,
                               const char *run_arguments, int processes);

/* Reads the body of the answer to POST /runs. OUTCOME_DONE adds what was printed to `output`. */
enum outcome jobe_read_run(const struct buffer *body, struct buffer *output, struct error *error);
