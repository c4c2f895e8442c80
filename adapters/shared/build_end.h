/* What the end of a build means: a program, a refused source, or a fault of the machine.
 *
 * A compiler's messages quote the participant, so they never decide that. A refusal may thus be the
 * machine's doing, which the probe that follows each one finds out. */
#pragma once

#include "protocol/base/error.h"
#include "protocol/problem/run.h"

struct build_end {
    struct run_result result; /* of the compiler; only the status, exit code and signal are read */
    int64_t program_bytes;    /* 0 if it is not known */
    const char *messages;     /* both streams of the compiler, as valid UTF-8 */
    const char *source_name;  /* the messages call it ./NAME */
    const char *shown_path;   /* what the log is to call it */
};

/* Says whether the source was refused, and leaves the participant's log in `*log`. False, with
 * neither set, if the compiler could not start or was killed from outside. */
bool build_end_judge(const struct build_end *end, bool *refused, char **log, struct error *error);
