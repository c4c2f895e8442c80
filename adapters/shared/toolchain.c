#include "adapters/shared/toolchain.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "protocol/base/buffer.h"
#include "protocol/base/file.h"
#include "protocol/base/text.h"

#define PRECOMPILED_FOLDER "/usr/local/lib/aj-gateway/include"

static const struct {
    const char *flag;
    const char *draft;
} draft_standards[] = {
    {"-std=c23", "-std=c2x"}, {"-std=c++20", "-std=c++2a"}, {"-std=c++23", "-std=c++2b"}};

const char *toolchain_draft_flag(const char *flag)
{
    for (size_t i = 0; i < COUNT_OF(draft_standards); i++)
        if (text_equal(flag, draft_standards[i].flag))
            return draft_standards[i].draft;
    return flag;
}

static void init_compiler(struct toolchain *toolchain, const struct language *language)
{
    string_list_add(&toolchain->build, language->tool);
    for (const char *const *flag = language->flags; *flag; flag++)
        string_list_add(&toolchain->build, toolchain_draft_flag(*flag));
    string_list_add(&toolchain->build, "-o");
    string_list_add(&toolchain->build, toolchain->program_name);
    string_list_printf(&toolchain->build, "./%s", toolchain->source_name);
    if (language->family->library)
        string_list_add(&toolchain->build, language->family->library);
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

static void init_python(struct toolchain *toolchain, const struct language *language)
{
    toolchain->program_name = "program.py";
    text_replace(&toolchain->source_name, toolchain->program_name);
    string_list_add(&toolchain->build, language->tool);
    string_list_add(&toolchain->build, "-m");
    string_list_add(&toolchain->build, "py_compile");
    string_list_printf(&toolchain->build, "./%s", toolchain->source_name);
    if (language->runtime) {
        char *line = xasprintf("%sexec \"$@\"", language->runtime->settings);

        add_shell_line(&toolchain->start, line);
        free(line);
    }
    string_list_add(&toolchain->start, language->tool);
    string_list_printf(&toolchain->start, "./%s", toolchain->program_name);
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
    *toolchain = (struct toolchain){.source_name = xstrdup(language->family->file_name),
                                    .shown_path = xstrdup(language->family->shown_path),
                                    .reads_memory_limit = language->unofficial || language->runtime,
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
    free(toolchain->shown_path);
    string_list_clear(&toolchain->build);
    string_list_clear(&toolchain->start);
}

/* After a pragma GCC would still take it, but make other code. On any later line, its messages
 * would name the wrong one. */
static bool starts_with_whole_library(const char *source_path)
{
    FILE *source = file_open(source_path, "re");
    char start[32] = "";

    if (source) {
        start[fread(start, 1, sizeof start - 1, source)] = '\0';
        fclose(source);
    }
    start[strcspn(start, ">")] = '\0';
    return text_equal(start, "#include <bits/stdc++.h") ||
           text_equal(start, "#include<bits/stdc++.h");
}

void toolchain_use_precompiled(struct toolchain *toolchain, const struct program *program)
{
    if (program->may_use_precompiled && text_equal(toolchain->build.items[0], "g++") &&
        starts_with_whole_library(program->source_path))
        string_list_add(&toolchain->build, "-I" PRECOMPILED_FOLDER);
}

void toolchain_add_start(const struct toolchain *toolchain, const struct run *run,
                         struct string_list *argv)
{
    static const char *const joining[] = {"/bin/sh", "-c", "exec \"$@\" 2>&1", "sh"};

    for (size_t i = 0; run->joins_stderr && i < COUNT_OF(joining); i++)
        string_list_add(argv, joining[i]);
    string_list_add_all(argv, &toolchain->start);
}

void toolchain_add_environment(const struct toolchain *toolchain, int64_t memory_bytes,
                               struct string_list *environment)
{
    string_list_add(environment, "LANG=C.UTF-8");
    string_list_add(environment, "HOME=.");
    string_list_add(environment, "TMPDIR=.");
    if (toolchain->reads_memory_limit)
        string_list_printf(environment, "AJ_MEMORY_MIB=%" PRId64, memory_bytes / MIB);
}

/* Only a standard that had a draft name is new enough for a compiler to lack it. */
static void add_language_check(struct buffer *script, const struct language *language)
{
    for (const char *const *flag = language->flags; *flag; flag++)
        if (toolchain_draft_flag(*flag) != *flag)
            buffer_printf(script, "%s %s -E -x %s /dev/null >/dev/null && ", language->tool,
                          toolchain_draft_flag(*flag),
                          text_equal(language->family->name, "c") ? "c" : "c++");
    buffer_printf(script, "echo \"%s $version\"; ", language->id);
}

static void add_tool_check(struct buffer *script, const char *tool)
{
    buffer_printf(script, "version=$(%s --version | head -n 1); if [ \"$version\" ]; then ", tool);
    for (size_t i = 0; i < official_language_count; i++)
        if (text_equal(official_languages[i].tool, tool))
            add_language_check(script, &official_languages[i]);
    buffer_add_text(script, "fi; ");
}

/* The tools of unofficial languages are only looked for, since some take seconds to start. */
char *toolchain_survey_script(void)
{
    struct buffer script = {0};
    struct string_list tools = {0};

    buffer_add_text(&script, "exec 2>/dev/null; ");
    for (size_t i = 0; i < official_language_count; i++)
        if (!string_list_has(&tools, official_languages[i].tool))
            string_list_add(&tools, official_languages[i].tool);
    for (size_t i = 0; i < tools.count; i++)
        add_tool_check(&script, tools.items[i]);
    for (size_t i = 0; i < unofficial_language_count; i++) {
        const char *tool = unofficial_languages[i].tool;

        buffer_printf(&script, "command -v %s >/dev/null && echo %s %s; ", tool, tool, tool);
    }
    buffer_add_text(&script, "exit 0");
    string_list_clear(&tools);
    return buffer_take(&script);
}

json_object *toolchain_read_survey(char *lines)
{
    json_object *survey = json_new_object();

    for (char *line; (line = strsep(&lines, "\n"));) {
        const char *key = strsep(&line, " ");

        json_set_string(survey, key, line);
    }
    return survey;
}

const char *toolchain_compiler(json_object *survey, const struct language *language)
{
    if (!language->unofficial)
        return json_member_string(survey, language->id);
    if (!language->build_line)
        return NULL;
    return language->tool ? json_member_string(survey, language->tool) : language->label;
}

bool toolchain_offers(json_object *survey, const struct language *language)
{
    if (!survey)
        return !language->unofficial || language->build_line;
    return toolchain_compiler(survey, language) != NULL;
}
