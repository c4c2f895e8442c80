#include "adapters/judge0/toolchain.h"

#include <inttypes.h>
#include <string.h>

#include "adapters/judge0/languages.h"
#include "protocol/base/file.h"
#include "protocol/base/json.h"
#include "protocol/base/text.h"

/* The program has the folder `work` to itself, so a build holds none of our files. */
#define RUN_PROLOGUE "printf '" JUDGE0_SCRIPT_STARTED "' >&2\ncd work || exit\n"
#define PACK "set -o pipefail\ntar -cf - . | gzip -1\n"
#define UNPACK "mkdir work && tar -xzf build -C work\n"

/* Judge0 does not say how a compiler ended. The script does so first, since a long log is cut. */
#define EXIT_CODE_LABEL "exit code "
#define COMPILE_PROLOGUE "cd work || exit\n{ :\n"
#define COMPILE_EPILOGUE \
    "\n} 2>&1 | { head -c %d >../messages; cat >/dev/null; }\n" \
    "code=${PIPESTATUS[0]}\n" \
    "test $code = 0 || echo \"" EXIT_CODE_LABEL "$code\"\n" \
    "cat ../messages\n" \
    "exit $code\n"

/* Only JDK_JAVA_OPTIONS sizes the main thread's stack, only JAVA_OPTS displaces Kotlin's own heap
 * size, and Java 8 reads neither. */
#define JVM_VARIABLES \
    "export JAVA_OPTS=\"%s\"\n" \
    "export JDK_JAVA_OPTIONS=\"$JAVA_OPTS\" JAVA_TOOL_OPTIONS=\"$JAVA_OPTS\"\n"

/* The class may be in a package. */
#define FIND_MAIN_CLASS "shopt -s globstar; class=(**/Main.class)\n"
#define MAIN_CLASS " \"${class%.class}\""

bool judge0_take_commands(struct judge0_toolchain *toolchain, json_object *commands,
                          struct error *error)
{
    toolchain->commands = commands;
    toolchain->name = json_member_string(commands, "name");
    toolchain->source_file = json_member_string(commands, "source_file");
    toolchain->compile_command = json_member_string(commands, "compile_cmd");
    toolchain->run_command = json_member_string(commands, "run_cmd");
    if (!toolchain->name || !toolchain->run_command || !toolchain->source_file ||
        !text_is_made_of(toolchain->source_file, TEXT_ALPHANUMERIC "._-", 64))
        return error_set(error, "Judge0 gives no commands for its language %" PRId64,
                         toolchain->language_id);
    toolchain->older_standard =
        judge0_older_standard(toolchain->program->language, toolchain->name);
    return true;
}

static void add_file(struct judge0_request *request, const char *folder, const char *name,
                     const char *path)
{
    string_list_printf(&request->file_names, "%s%s", folder, name);
    string_list_add(&request->file_paths, path);
}

/* The source goes by the name ./NAME, which build_end_judge() looks for in messages. */
static void add_compile_line(struct buffer *script, const struct judge0_toolchain *toolchain)
{
    const struct language *language = toolchain->program->language;
    const char *slot = strstr(toolchain->compile_command, "%s");
    const char *rest = slot ? slot + 2 : "";

    if (!slot) {
        buffer_add_text(script, toolchain->compile_command);
        return;
    }
    char *options =
        judge0_compiler_options(language, toolchain->older_standard, toolchain->is_static);
    buffer_add(script, toolchain->compile_command, (size_t)(slot - toolchain->compile_command));
    buffer_add_text(script, options);
    if (!language->unofficial && *rest == ' ' && text_equal(rest + 1, toolchain->source_file))
        buffer_printf(script, " ./%s", toolchain->source_file);
    else
        buffer_add_text(script, rest);
    if (language->family->library)
        buffer_printf(script, " %s", language->family->library);
    free(options);
}

/* The command that runs a script is its interpreter, and then its name. */
static void add_check_line(struct buffer *script, const struct judge0_toolchain *toolchain)
{
    const char *option = judge0_check_option(toolchain->program->language);
    const char *gap = strrchr(toolchain->run_command, ' ');

    if (!option || !gap)
        return;
    buffer_add(script, toolchain->run_command, (size_t)(gap - toolchain->run_command));
    buffer_printf(script, " %s ./%s", option, toolchain->source_file);
}

static void request_compiling(const struct judge0_toolchain *toolchain,
                              struct judge0_request *request)
{
    struct buffer script = {0};

    buffer_add_text(&script, COMPILE_PROLOGUE);
    if (toolchain->compile_command)
        add_compile_line(&script, toolchain);
    else
        add_check_line(&script, toolchain);
    buffer_printf(&script, COMPILE_EPILOGUE, (int)BUILD_LOG_BYTES);
    request->compile_script = buffer_take(&script);
    add_file(request, "work/", toolchain->source_file, toolchain->program->source_path);
}

void judge0_request_build(const struct judge0_toolchain *toolchain, struct judge0_request *request)
{
    request->language_id = toolchain->scripts_id;
    request_compiling(toolchain, request);
    request->run_script = xstrdup(RUN_PROLOGUE PACK);
}

int judge0_take_exit_code(const char **output)
{
    char *end;

    if (strncmp(*output, EXIT_CODE_LABEL, strlen(EXIT_CODE_LABEL)) != 0)
        return 0;
    long code = strtol(*output + strlen(EXIT_CODE_LABEL), &end, 10);
    if (*end != '\n' || code < 0 || code > UINT8_MAX)
        return 0;
    *output = end + 1;
    return (int)code;
}

/* Judge0's command is kept, and the runtime's options go into it or, for a JVM, around it. Several
 * of Judge0's languages that the gateway does not know run on a JVM too. */
static void add_run_command(struct buffer *script, const struct judge0_toolchain *toolchain)
{
    const struct language *language = toolchain->program->language;
    const struct runtime *jvm = language_find_unofficial("java")->runtime;
    const struct runtime *runtime =
        language->runtime || !language->unofficial ? language->runtime : jvm;
    const char *command = toolchain->run_command, *last_word = strrchr(command, ' ');
    int head = last_word ? (int)(last_word - command) : 0;

    if (!runtime) {
        buffer_add_text(script, command);
        return;
    }
    buffer_printf(script, "%s\n", runtime->settings);
    if (runtime == jvm)
        buffer_printf(script, JVM_VARIABLES, runtime->options);
    if (language->runtime == jvm && text_equal(last_word, " Main"))
        buffer_printf(script, FIND_MAIN_CLASS "%.*s%s", head, command, MAIN_CLASS);
    else if (runtime != jvm && last_word)
        buffer_printf(script, "%.*s %s%s", head, command, runtime->options, last_word);
    else
        buffer_add_text(script, command);
}

static void add_word(struct buffer *script, const char *prefix, const char *word)
{
    buffer_printf(script, " %s'", prefix);
    for (; *word; word++)
        if (*word == '\'')
            buffer_add_text(script, "'\\''");
        else
            buffer_add(script, word, 1);
    buffer_add_text(script, "'");
}

static char *new_run_script(const struct judge0_toolchain *toolchain, const struct run *run)
{
    struct buffer script = {0};

    buffer_add_text(&script, RUN_PROLOGUE);
    buffer_add_text(&script, run->joins_stderr ? "exec 2>&1\n" : "exec 2>/dev/null\n");
    buffer_printf(&script, "AJ_MEMORY_MIB=%" PRId64 "\n", run->limits.memory_bytes / MIB);
    for (size_t i = 0; i < run->env.count; i++) {
        buffer_add_text(&script, "export");
        add_word(&script, "", run->env.items[i]);
        buffer_add_text(&script, "\n");
    }
    add_run_command(&script, toolchain);
    for (size_t i = 0; i < run->argv.count; i++) {
        const char *argument = run->argv.items[i];

        if (string_list_has(&run->files, argument))
            add_word(&script, "../in/", basename(argument));
        else
            add_word(&script, "", argument);
    }
    return buffer_take(&script);
}

/* Judge0 puts all options before the source, where only a shared library has any effect. */
static void request_plain_run(const struct judge0_toolchain *toolchain,
                              struct judge0_request *request)
{
    const struct language *language = toolchain->program->language;
    const char *library = language->family->library;

    request->language_id = toolchain->language_id;
    request->source_path = xstrdup(toolchain->program->source_path);
    if (!toolchain->compile_command)
        return;
    char *options = judge0_compiler_options(language, toolchain->older_standard,
                                            toolchain->is_static && !library);
    request->compiler_options =
        library ? xasprintf("%s -Wl,--no-as-needed %s", options, library) : xstrdup(options);
    free(options);
}

void judge0_request_run(const struct judge0_toolchain *toolchain, const char *build_path,
                        const struct run *run, struct judge0_request *request)
{
    request->stdin_path = xstrdup(run->stdin_path);
    if (!toolchain->scripts_id) {
        request_plain_run(toolchain, request);
        return;
    }
    request->language_id = toolchain->scripts_id;
    request->run_script = new_run_script(toolchain, run);
    if (build_path) {
        request->compile_script = xstrdup(UNPACK);
        add_file(request, "", "build", build_path);
    } else {
        request_compiling(toolchain, request);
    }
    for (size_t i = 0; i < run->files.count; i++)
        if (file_size(run->files.items[i]) >= 0)
            add_file(request, "in/", basename(run->files.items[i]), run->files.items[i]);
}
