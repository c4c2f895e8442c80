/* What the end of a build means: a program, a refused source, or a fault of the machine. */
#pragma once

#include "protocol/base/error.h"
#include "protocol/problem/run.h"

/* Whether a compiler that failed says that its machine let it down. */
bool build_log_blames_machine(const char *messages);

struct build_end {
    struct run_result result; /* of the compiler; only the status, exit code and signal are read */
    int64_t program_bytes;    /* 0 if it is not known */
    const char *messages;     /* both streams of the compiler, as valid UTF-8 */
    const char *source_name;  /* the messages call it ./NAME */
    const char *shown_path;   /* what the log is to call it */
};

/* Says whether the source was refused, and leaves the participant's log in `*log`. False, with
 * neither set, if the build failed through no fault of the source. */
bool build_end_judge(const struct build_end *end, bool *refused, char **log, struct error *error);
