#include "adapters/jobe/toolchain.h"

#include <inttypes.h>
#include <string.h>

#include "protocol/base/buffer.h"
#include "protocol/base/text.h"

static const struct {
    const char *id;
    const char *tool;
} jobe_languages[] = {{"c", "gcc"}, {"cpp", "g++"}, {"python3", "python3"}};

static const struct {
    const char *flag;
    const char *draft;
} draft_standards[] = {
    {"-std=c23", "-std=c2x"}, {"-std=c++20", "-std=c++2a"}, {"-std=c++23", "-std=c++2b"}};

/* What a compiler says when its machine lets it down. */
static const char *const machine_faults[] = {
    "fatal error: Killed signal", ": No space left on device", "fatal error: cannot execute"};

static const char *tool_of(const char *judge_id)
{
    for (size_t i = 0; i < COUNT_OF(jobe_languages); i++)
        if (text_equal(judge_id, jobe_languages[i].id))
            return jobe_languages[i].tool;
    return NULL;
}

static bool is_same_standard(const struct language *a, const struct language *b)
{
    for (size_t i = 0; i < COUNT_OF(a->flags); i++)
        if (!text_equal(a->flags[i], b->flags[i]))
            return false;
    return a->family == b->family;
}

const struct language *toolchain_choose(const struct backend_language *wanted)
{
    const struct language *language = language_find(wanted->id);

    if (!language || !wanted->judge_id)
        return language;
    for (size_t i = 0; i < official_language_count; i++) {
        const struct language *other = &official_languages[i];

        if (is_same_standard(language, other) && text_equal(other->tool, tool_of(wanted->judge_id)))
            return other;
    }
    return NULL;
}

const char *toolchain_draft_flag(const char *flag)
{
    for (size_t i = 0; i < COUNT_OF(draft_standards); i++)
        if (text_equal(flag, draft_standards[i].flag))
            return draft_standards[i].draft;
    return flag;
}

static void init_compiler(struct toolchain *toolchain, const struct language *language)
{
    toolchain->product_name = toolchain->program_name = "./program";
    for (const char *const *flag = language->flags; *flag; flag++)
        string_list_add(&toolchain->build, toolchain_draft_flag(*flag));
    string_list_add(&toolchain->build, "-o");
    string_list_add(&toolchain->build, toolchain->product_name);
}

static void init_python(struct toolchain *toolchain, const struct language *language)
{
    toolchain->product_name = toolchain->source_name;
    toolchain->program_name = "./program.py";
    string_list_add(&toolchain->build, "-m");
    string_list_add(&toolchain->build, "py_compile");
    string_list_add(&toolchain->start, language->tool);
}

void toolchain_init(struct toolchain *toolchain, const struct language *language)
{
    *toolchain = (struct toolchain){.source_name = xasprintf(".%s", language->family->shown_path)};
    string_list_add(&toolchain->build, language->tool);
    if (text_equal(language->family->name, "python"))
        init_python(toolchain, language);
    else
        init_compiler(toolchain, language);
    string_list_add(&toolchain->build, toolchain->source_name);
    string_list_add(&toolchain->start, toolchain->program_name);
}

void toolchain_clear(struct toolchain *toolchain)
{
    free(toolchain->source_name);
    string_list_clear(&toolchain->build);
    string_list_clear(&toolchain->start);
}

/* Drops the dot before each mention of the source. */
static void add_with_shown_path(struct buffer *log, const char *messages, const char *source_name)
{
    for (const char *dot; (dot = strstr(messages, source_name)); messages = dot + 1)
        buffer_add(log, messages, (size_t)(dot - messages));
    buffer_add_text(log, messages);
}

/* Which limit the build hit; NULL for none. */
static const char *limit_hit(const struct record *build)
{
    switch (build->ending) {
    case ENDING_EXITED:
        return build->whole_bytes > BUILD_PROGRAM_BYTES ? "the size of the program" : NULL;
    case ENDING_MEMORY_LIMIT:
        return "memory";
    case ENDING_OUTPUT_LIMIT:
        return "messages";
    default:
        return "time";
    }
}

static bool check_machine(const struct record *build, const char *messages, struct error *error)
{
    if (build->ending == ENDING_SIGNALLED)
        return error_set(error, "the compiler was ended by signal %" PRId64, build->code);
    for (size_t i = 0; i < COUNT_OF(machine_faults); i++)
        if (build->code != 0 && strstr(messages, machine_faults[i]))
            return error_set(error, "the compiler could not work: %s", messages);
    return true;
}

bool toolchain_judge_build(const struct toolchain *toolchain, const struct record *build,
                           const char *messages, bool *refused, char **log, struct error *error)
{
    struct buffer shown = {0};

    if (!check_machine(build, messages, error))
        return false;
    const char *limit = limit_hit(build);
    add_with_shown_path(&shown, messages, toolchain->source_name);
    if (limit)
        buffer_printf(&shown, "%sThe build went over its limit on %s.\n", *messages ? "\n" : "",
                      limit);
    *refused = limit || build->code != 0;
    *log = buffer_take(&shown);
    return true;
}
