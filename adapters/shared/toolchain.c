#include "adapters/shared/toolchain.h"

#include <inttypes.h>
#include <string.h>

#include "protocol/base/buffer.h"
#include "protocol/base/text.h"

static const struct {
    const char *flag;
    const char *draft;
} draft_standards[] = {
    {"-std=c23", "-std=c2x"}, {"-std=c++20", "-std=c++2a"}, {"-std=c++23", "-std=c++2b"}};

/* What a compiler says when its machine lets it down. */
static const char *const machine_faults[] = {
    "fatal error: Killed signal", ": No space left on device", "fatal error: cannot execute",
    "unable to execute command: Killed", "ld terminated with signal 9"};

/* A shell's exit codes from this one on say that a command could not start, or was killed. */
#define SHELL_FIRST_FAULT 126

/* Room at the end of a log for saying which limit was hit. */
#define LIMIT_SENTENCE_BYTES 80

const char *toolchain_draft_flag(const char *flag)
{
    for (size_t i = 0; i < COUNT_OF(draft_standards); i++)
        if (text_equal(flag, draft_standards[i].flag))
            return draft_standards[i].draft;
    return flag;
}

char *toolchain_standard_check(const struct language *language)
{
    for (const char *const *flag = language->flags; *flag; flag++)
        if (toolchain_draft_flag(*flag) != *flag)
            return xasprintf("%s %s -E -x %s /dev/null >/dev/null", language->tool,
                             toolchain_draft_flag(*flag),
                             text_equal(language->family->name, "c") ? "c" : "c++");
    return NULL;
}

static void init_compiler(struct toolchain *toolchain, const struct language *language)
{
    string_list_add(&toolchain->build, language->tool);
    for (const char *const *flag = language->flags; *flag; flag++)
        string_list_add(&toolchain->build, toolchain_draft_flag(*flag));
    string_list_add(&toolchain->build, "-o");
    string_list_add(&toolchain->build, toolchain->program_name);
    string_list_printf(&toolchain->build, "./%s", toolchain->source_name);
    string_list_printf(&toolchain->start, "./%s", toolchain->program_name);
}

static void init_python(struct toolchain *toolchain, const struct language *language)
{
    toolchain->program_name = "program.py";
    text_replace(&toolchain->source_name, toolchain->program_name);
    string_list_add(&toolchain->build, language->tool);
    string_list_add(&toolchain->build, "-m");
    string_list_add(&toolchain->build, "py_compile");
    string_list_printf(&toolchain->build, "./%s", toolchain->source_name);
    string_list_add(&toolchain->start, language->tool);
    string_list_printf(&toolchain->start, "./%s", toolchain->program_name);
}

/* Some tools refuse a relative HOME, and only the shell knows the folder's path. */
static void add_shell_line(struct string_list *argv, const char *line)
{
    string_list_add(argv, "sh");
    string_list_add(argv, "-c");
    string_list_printf(argv, "export HOME=\"$PWD\" TMPDIR=\"$PWD\"; %s", line);
    string_list_add(argv, "sh");
}

static void init_unofficial(struct toolchain *toolchain, const struct language *language)
{
    /* A compiler may be content with a source that is no program, such as a Pascal unit. */
    char *checked_build =
        xasprintf("(%s\n) || exit; test -f program || ! echo 'The source makes no program.'",
                  language->build_line);

    toolchain->processes = UNOFFICIAL_PROCESSES;
    add_shell_line(&toolchain->build, checked_build);
    add_shell_line(&toolchain->start, language->start_line);
    free(checked_build);
}

void toolchain_init(struct toolchain *toolchain, const struct language *language)
{
    *toolchain = (struct toolchain){.language = language,
                                    .source_name = xstrdup(language->family->file_name),
                                    .program_name = "program",
                                    .processes = RUN_PROCESSES};
    if (language->unofficial)
        init_unofficial(toolchain, language);
    else if (text_equal(language->family->name, "python"))
        init_python(toolchain, language);
    else
        init_compiler(toolchain, language);
}

void toolchain_clear(struct toolchain *toolchain)
{
    free(toolchain->source_name);
    string_list_clear(&toolchain->build);
    string_list_clear(&toolchain->start);
}

void toolchain_add_environment(const struct toolchain *toolchain, int64_t memory_bytes,
                               struct string_list *environment)
{
    string_list_add(environment, "LANG=C.UTF-8");
    string_list_add(environment, "HOME=.");
    string_list_add(environment, "TMPDIR=.");
    if (toolchain->language->unofficial)
        string_list_printf(environment, "AJ_MEMORY_MIB=%" PRId64, memory_bytes / MIB);
}

static char *with_shown_path(const struct toolchain *toolchain, const char *messages)
{
    struct buffer log = {0};
    char *path = xasprintf("./%s", toolchain->source_name);

    for (const char *at; (at = strstr(messages, path)); messages = at + strlen(path)) {
        buffer_add(&log, messages, (size_t)(at - messages));
        buffer_add_text(&log, toolchain->language->family->shown_path);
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

bool toolchain_names_machine_fault(const char *messages)
{
    for (size_t i = 0; i < COUNT_OF(machine_faults); i++)
        if (strstr(messages, machine_faults[i]))
            return true;
    return false;
}

static bool blames_machine(const struct build_end *end)
{
    if (end->result.exit_code != 0 && toolchain_names_machine_fault(end->messages))
        return true;
    return end->result.exit_code >= SHELL_FIRST_FAULT && end->result.exit_code < UINT8_MAX;
}

bool toolchain_judge_build(const struct toolchain *toolchain, const struct build_end *end,
                           bool *refused, char **log, struct error *error)
{
    if (end->result.status == RUN_SIGNALLED)
        return error_set(error, "the compiler was ended by signal %d", end->result.signal);
    if (end->result.status == RUN_EXITED && blames_machine(end))
        return error_set(error, "the compiler could not work: %s", end->messages);

    const char *limit = limit_hit(end);
    char *shown = with_shown_path(toolchain, end->messages);

    *refused = limit || end->result.exit_code != 0;
    *log = limit ? xasprintf("%s%sThe build went over its limit on %s.\n", shown,
                             *shown ? "\n" : "", limit)
                 : xstrdup(shown);
    free(shown);
    return true;
}
