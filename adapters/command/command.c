#include "adapters/command/command.h"

#include <string.h>

/* A `kind` that cannot be read stays zero. As a grader, of which the configuration asks less, such
 * a backend draws no further complaints. */
enum command_kind {
    COMMAND_GRADER,
    COMMAND_EXECUTOR
};

struct command_options {
    enum command_kind kind;
    struct string_list command;
    struct string_list probe;
    struct string_list env;
    bool interactive;
};

#define OPTION(member) .offset = offsetof(struct command_options, member)

static const char *const kinds[] = {"grader", "executor", NULL};

static const struct setting settings[] = {
    {"kind", SETTING_CHOICE, OPTION(kind), .required = true, .choices = kinds},
    {"command", SETTING_COMMAND, OPTION(command), .required = true},
    {"probe", SETTING_COMMAND, OPTION(probe)},
    {"env", SETTING_ENVIRONMENT, OPTION(env)},
    {"interactive", SETTING_BOOLEAN, OPTION(interactive)},
    {0},
};

static enum adapter_kind command_kind(const void *options)
{
    const struct command_options *own = options;

    return own->kind == COMMAND_EXECUTOR ? ADAPTER_EXECUTOR : ADAPTER_GRADER;
}

static bool defines(const struct string_list *env, const char *name)
{
    size_t length = strlen(name);

    for (size_t i = 0; i < env->count; i++)
        if (strncmp(env->items[i], name, length) == 0 && env->items[i][length] == '=')
            return true;
    return false;
}

static struct string_list make_environment(const struct string_list *env)
{
    static const char *const inherited[] = {"PATH", "HOME", "LANG"};
    struct string_list environment = {0};

    for (size_t i = 0; i < COUNT_OF(inherited); i++) {
        const char *value = getenv(inherited[i]);

        if (value && !defines(env, inherited[i]))
            string_list_printf(&environment, "%s=%s", inherited[i], value);
    }
    string_list_add_all(&environment, env);
    return environment;
}

static void command_close(struct judge *judge)
{
    struct command_backend *script = (struct command_backend *)judge;

    string_list_clear(&script->environment);
    free(script);
}

static struct judge *command_open(const struct judge_setup *setup)
{
    const struct command_options *options = setup->options;
    struct command_backend *script = xcalloc(1, sizeof *script);

    *script = (struct command_backend){
        .judge = {.calls = &script->calls,
                  .runs_checkers = options->kind == COMMAND_EXECUTOR,
                  .joins_programs = options->kind == COMMAND_EXECUTOR && options->interactive},
        .calls = {.close = command_close,
                  .probe = options->probe.count ? command_probe : NULL,
                  .execute = options->kind == COMMAND_EXECUTOR ? command_execute : NULL,
                  .submit = options->kind == COMMAND_GRADER ? command_submit : NULL},
        .loop = setup->loop,
        .name = setup->name,
        .work_folder = setup->work_folder,
        .command = &options->command,
        .probe = &options->probe,
        .env = &options->env,
        .environment = make_environment(&options->env),
    };
    return &script->judge;
}

const struct adapter command_adapter = {
    .name = "command",
    .settings = settings,
    .options_size = sizeof(struct command_options),
    .kind = command_kind,
    .open = command_open,
};
