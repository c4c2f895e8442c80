#include "adapters/shared/build_end.h"

#include <signal.h>
#include <string.h>

#include "protocol/base/buffer.h"
#include "protocol/base/text.h"
#include "protocol/problem/language.h"

/* A shell's exit codes: a command could not start, or was ended by the signal that is added. */
#define SHELL_CANNOT_EXECUTE 126
#define SHELL_NOT_FOUND 127
#define SHELL_SIGNAL_BASE 128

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

/* 0 if the compiler exited by itself. */
static int signal_of(const struct run_result *result)
{
    if (result->status == RUN_SIGNALLED)
        return result->signal;
    return result->status == RUN_EXITED ? MAX(result->exit_code - SHELL_SIGNAL_BASE, 0) : 0;
}

/* A driver exits with a plain failure when its assembler or linker runs out of room. This only
 * chooses a sentence for a build that is refused anyway. Lines that quote the source are indented,
 * or name it. */
static bool tells_of_large_file(const struct build_end *end)
{
    static const char *const signs[] = {"File size limit exceeded", "File too large",
                                        "No space left on device"};
    char *copy = xstrdup(end->messages), *rest = copy;
    bool found = false;

    for (char *line; !found && (line = strsep(&rest, "\n"));)
        for (size_t i = 0; i < COUNT_OF(signs); i++)
            found |= !strchr(" \t", *line) && strcasestr(line, signs[i]) &&
                     !strstr(line, end->source_name);
    free(copy);
    return found;
}

/* Which limit the build hit; NULL for none. */
static const char *limit_hit(const struct build_end *end, bool failed)
{
    switch (end->result.status) {
    case RUN_EXITED:
    case RUN_SIGNALLED:
        if (end->program_bytes > BUILD_PROGRAM_BYTES || signal_of(&end->result) == SIGXFSZ ||
            (failed && tells_of_large_file(end)))
            return "the size of the program";
        return NULL;
    case RUN_MEMORY_LIMIT:
        return "memory";
    case RUN_OUTPUT_LIMIT:
        return "messages";
    default:
        return "time";
    }
}

/* A source can crash a compiler, but can neither remove it nor have it killed within its limits. */
static bool check_machine(const struct build_end *end, struct error *error)
{
    int signal = signal_of(&end->result);
    int code = end->result.status == RUN_EXITED ? end->result.exit_code : 0;

    if (signal == SIGKILL || signal == SIGTERM)
        return error_set(error, "the compiler was ended by signal %d", signal);
    return (code != SHELL_CANNOT_EXECUTE && code != SHELL_NOT_FOUND) ||
           error_set(error, "the compiler could not work: %s", end->messages);
}

bool build_end_judge(const struct build_end *end, bool *refused, char **log, struct error *error)
{
    if (!check_machine(end, error))
        return false;

    bool failed = end->result.status != RUN_EXITED || end->result.exit_code != 0;
    const char *limit = limit_hit(end, failed);
    char *shown = with_shown_path(end);
    const char *gap = *shown ? "\n" : "";

    *refused = failed || limit;
    if (limit)
        *log = xasprintf("%s%sThe build went over its limit on %s.\n", shown, gap, limit);
    else if (end->result.status == RUN_SIGNALLED)
        *log =
            xasprintf("%s%sThe compiler crashed with signal %d.\n", shown, gap, end->result.signal);
    else
        *log = xstrdup(shown);
    free(shown);
    return true;
}
