#include "adapters/shared/build_end.h"

#include <string.h>

#include "protocol/base/buffer.h"
#include "protocol/base/text.h"
#include "protocol/problem/language.h"

/* What a compiler says when its machine lets it down. */
static const char *const machine_faults[] = {
    "fatal error: Killed signal", ": No space left on device", "fatal error: cannot execute",
    "unable to execute command: Killed", "ld terminated with signal 9"};

/* A shell's exit codes from this one on say that a command could not start, or was killed. */
#define SHELL_FIRST_FAULT 126

/* Room at the end of a log for saying which limit was hit. */
#define LIMIT_SENTENCE_BYTES 80

static char *with_shown_path(const struct build_end *end)
{
    const char *messages = end->messages;
    struct buffer log = {0};
    char *path = xasprintf("./%s", end->source_name);

    for (const char *at; (at = strstr(messages, path)); messages = at + strlen(path)) {
        buffer_add(&log, messages, (size_t)(at - messages));
        buffer_add_text(&log, end->shown_path);
    }
    buffer_add_text(&log, messages);

    char *shown = text_clean(log.data, log.length, BUILD_LOG_BYTES - LIMIT_SENTENCE_BYTES);
    buffer_clear(&log);
    free(path);
    return shown;
}

/* Which limit the build hit; NULL for none. */
static const char *limit_hit(const struct build_end *end)
{
    switch (end->result.status) {
    case RUN_EXITED:
        return end->program_bytes > BUILD_PROGRAM_BYTES ? "the size of the program" : NULL;
    case RUN_MEMORY_LIMIT:
        return "memory";
    case RUN_OUTPUT_LIMIT:
        return "messages";
    default:
        return "time";
    }
}

bool build_log_blames_machine(const char *messages)
{
    for (size_t i = 0; i < COUNT_OF(machine_faults); i++)
        if (strstr(messages, machine_faults[i]))
            return true;
    return false;
}

static bool blames_machine(const struct build_end *end)
{
    if (end->result.exit_code != 0 && build_log_blames_machine(end->messages))
        return true;
    return end->result.exit_code >= SHELL_FIRST_FAULT && end->result.exit_code < UINT8_MAX;
}

bool build_end_judge(const struct build_end *end, bool *refused, char **log, struct error *error)
{
    if (end->result.status == RUN_SIGNALLED)
        return error_set(error, "the compiler was ended by signal %d", end->result.signal);
    if (end->result.status == RUN_EXITED && blames_machine(end))
        return error_set(error, "the compiler could not work: %s", end->messages);

    const char *limit = limit_hit(end);
    char *shown = with_shown_path(end);

    *refused = limit || end->result.exit_code != 0;
    *log = limit ? xasprintf("%s%sThe build went over its limit on %s.\n", shown,
                             *shown ? "\n" : "", limit)
                 : xstrdup(shown);
    free(shown);
    return true;
}
