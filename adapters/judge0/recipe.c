#include "adapters/judge0/recipe.h"

#include <inttypes.h>
#include <string.h>

#include "adapters/judge0/languages.h"
#include "protocol/base/file.h"
#include "protocol/base/json.h"
#include "protocol/base/text.h"

/* The program has the folder `work` to itself, so a build holds none of our files. */
#define RUN_PROLOGUE "printf '" RECIPE_STARTED "' >&2\ncd work || exit\n"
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

bool recipe_take_commands(struct recipe *recipe, json_object *commands, struct error *error)
{
    recipe->commands = commands;
    recipe->name = json_member_string(commands, "name");
    recipe->source_file = json_member_string(commands, "source_file");
    recipe->compile_command = json_member_string(commands, "compile_cmd");
    recipe->run_command = json_member_string(commands, "run_cmd");
    if (!recipe->name || !recipe->run_command || !recipe->source_file ||
        !text_is_made_of(recipe->source_file, TEXT_ALPHANUMERIC "._-", 64))
        return error_set(error, "Judge0 gives no commands for its language %" PRId64,
                         recipe->language_id);
    recipe->older_standard = judge0_older_standard(recipe->program->language, recipe->name);
    return true;
}

static void add_file(struct order *order, const char *folder, const char *name, const char *path)
{
    string_list_printf(&order->file_names, "%s%s", folder, name);
    string_list_add(&order->file_paths, path);
}

/* The source goes by the name ./NAME, which build_end_judge() looks for in messages. */
static void add_compile_line(struct buffer *script, const struct recipe *recipe)
{
    const struct language *language = recipe->program->language;
    const char *slot = strstr(recipe->compile_command, "%s");
    const char *rest = slot ? slot + 2 : "";

    if (!slot) {
        buffer_add_text(script, recipe->compile_command);
        return;
    }
    char *options = judge0_compiler_options(language, recipe->older_standard, recipe->is_static);
    buffer_add(script, recipe->compile_command, (size_t)(slot - recipe->compile_command));
    buffer_add_text(script, options);
    if (!language->unofficial && *rest == ' ' && text_equal(rest + 1, recipe->source_file))
        buffer_printf(script, " ./%s", recipe->source_file);
    else
        buffer_add_text(script, rest);
    if (language->family->library)
        buffer_printf(script, " %s", language->family->library);
    free(options);
}

/* The command that runs a script is its interpreter, and then its name. */
static void add_check_line(struct buffer *script, const struct recipe *recipe)
{
    const char *option = judge0_check_option(recipe->program->language);
    const char *gap = strrchr(recipe->run_command, ' ');

    if (!option || !gap)
        return;
    buffer_add(script, recipe->run_command, (size_t)(gap - recipe->run_command));
    buffer_printf(script, " %s ./%s", option, recipe->source_file);
}

static void order_compiling(const struct recipe *recipe, struct order *order)
{
    struct buffer script = {0};

    buffer_add_text(&script, COMPILE_PROLOGUE);
    if (recipe->compile_command)
        add_compile_line(&script, recipe);
    else
        add_check_line(&script, recipe);
    buffer_printf(&script, COMPILE_EPILOGUE, (int)BUILD_LOG_BYTES);
    order->compile_script = buffer_take(&script);
    add_file(order, "work/", recipe->source_file, recipe->program->source_path);
}

void recipe_order_build(const struct recipe *recipe, struct order *order)
{
    order->language_id = recipe->scripts_id;
    order_compiling(recipe, order);
    order->run_script = xstrdup(RUN_PROLOGUE PACK);
}

int recipe_take_exit_code(const char **output)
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
static void add_run_command(struct buffer *script, const struct recipe *recipe)
{
    const struct language *language = recipe->program->language;
    const struct runtime *jvm = language_find_unofficial("java")->runtime;
    const struct runtime *runtime =
        language->runtime || !language->unofficial ? language->runtime : jvm;
    const char *command = recipe->run_command, *last_word = strrchr(command, ' ');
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

static char *new_run_script(const struct recipe *recipe, const struct run *run)
{
    struct buffer script = {0};

    buffer_add_text(&script, RUN_PROLOGUE "exec 2>/dev/null\n");
    /* Without a limit on the stack, each thread would get a small one. */
    buffer_printf(&script, "ulimit -s %" PRId64 "\nAJ_MEMORY_MIB=%" PRId64 "\n",
                  run_stack_bytes(run->limits.memory_bytes) / KIB, run->limits.memory_bytes / MIB);
    for (size_t i = 0; i < run->env.count; i++) {
        buffer_add_text(&script, "export");
        add_word(&script, "", run->env.items[i]);
        buffer_add_text(&script, "\n");
    }
    add_run_command(&script, recipe);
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
static void order_plain_run(const struct recipe *recipe, struct order *order)
{
    const struct language *language = recipe->program->language;
    const char *library = language->family->library;

    order->language_id = recipe->language_id;
    order->source_path = xstrdup(recipe->program->source_path);
    if (!recipe->compile_command)
        return;
    char *options =
        judge0_compiler_options(language, recipe->older_standard, recipe->is_static && !library);
    order->compiler_options =
        library ? xasprintf("%s -Wl,--no-as-needed %s", options, library) : xstrdup(options);
    free(options);
}

void recipe_order_run(const struct recipe *recipe, const char *build_path, const struct run *run,
                      struct order *order)
{
    order->stdin_path = xstrdup(run->stdin_path);
    if (!recipe->scripts_id) {
        order_plain_run(recipe, order);
        return;
    }
    order->language_id = recipe->scripts_id;
    order->run_script = new_run_script(recipe, run);
    if (build_path) {
        order->compile_script = xstrdup(UNPACK);
        add_file(order, "", "build", build_path);
    } else {
        order_compiling(recipe, order);
    }
    for (size_t i = 0; i < run->files.count; i++)
        if (file_size(run->files.items[i]) >= 0)
            add_file(order, "in/", basename(run->files.items[i]), run->files.items[i]);
}
