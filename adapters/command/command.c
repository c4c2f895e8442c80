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
    struct string_list poll;
    int64_t poll_interval_ms;
    struct string_list list;
    struct string_list env;
    bool interactive;
    bool keeps_builds;
};

#define OPTION(member) .offset = offsetof(struct command_options, member)

static const char *const kinds[] = {"grader", "executor", NULL};

static const struct setting settings[] = {
    {"kind", SETTING_CHOICE, OPTION(kind), .required = true, .choices = kinds},
    {"command", SETTING_COMMAND, OPTION(command), .required = true},
    {"probe", SETTING_COMMAND, OPTION(probe)},
    {"poll", SETTING_COMMAND, OPTION(poll)},
    {"poll_interval", SETTING_DURATION, OPTION(poll_interval_ms), .fallback = "1s", .min = 10,
     .max = HOUR_MS},
    {"list", SETTING_COMMAND, OPTION(list)},
    {"env", SETTING_ENVIRONMENT, OPTION(env)},
    {"interactive", SETTING_BOOLEAN, OPTION(interactive)},
    {"keeps_builds", SETTING_BOOLEAN, OPTION(keeps_builds)},
    {0},
};

static enum adapter_kind command_kind(const void *options)
{
    const struct command_options *own = options;

    return own->kind == COMMAND_EXECUTOR ? ADAPTER_EXECUTOR : ADAPTER_GRADER;
}

static const struct setting_error *command_check(const void *options)
{
    static const struct setting_error poll = {"poll", "is only for a grader", "remove it"};
    static const struct setting_error list = {"list", "is only for a grader", "remove it"};
    const struct command_options *own = options;

    if (own->kind == COMMAND_GRADER)
        return NULL;
    return own->poll.count ? &poll : own->list.count ? &list : NULL;
}

static bool has_relative_argument(const struct string_list *argv)
{
    for (size_t i = 1; i < argv->count; i++)
        if (strncmp(argv->items[i], "./", 2) == 0 || strncmp(argv->items[i], "../", 3) == 0)
            return true;
    return false;
}

#define RELATIVE_ARGUMENT(key) \
    { \
        key, "has a relative path among its arguments, but starts in an empty folder", \
            "write the absolute path" \
    }

/* It is no error, since the path may be meant for another machine, or for a file to be made. */
static const struct setting_error *command_warn(const void *options)
{
    static const struct setting_error faults[] = {
        RELATIVE_ARGUMENT("command"), RELATIVE_ARGUMENT("probe"), RELATIVE_ARGUMENT("poll"),
        RELATIVE_ARGUMENT("list")};
    const struct command_options *own = options;
    const struct string_list *commands[] = {&own->command, &own->probe, &own->poll, &own->list};

    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (has_relative_argument(commands[i]))
            return &faults[i];
    return NULL;
}

static const char *command_default_type(const void *options)
{
    return ((const struct command_options *)options)->list.count ? REMOTE_TYPE : NULL;
}

static void command_describe_site(const void *options, struct string_list *site)
{
    const struct command_options *own = options;

    string_list_add_all(site, own->poll.count ? &own->poll : &own->command);
    if (own->poll.count)
        string_list_add_all(site, &own->env);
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
    json_object_put(script->statements);
    free(script);
}

static struct judge *command_open(const struct judge_setup *setup)
{
    const struct command_options *options = setup->options;
    struct command_backend *script = xcalloc(1, sizeof *script);

    *script = (struct command_backend){
        .judge = {.calls = &script->calls,
                  .poll_interval_ms = options->poll_interval_ms,
                  .scoring = SCORING_UNKNOWN,
                  .keeps_builds = options->kind == COMMAND_EXECUTOR && options->keeps_builds,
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
        .poll = &options->poll,
        .list = &options->list,
        .env = &options->env,
        .environment = make_environment(&options->env),
    };
    if (options->poll.count) {
        script->calls.prepare = command_prepare;
        script->calls.find = command_find;
        script->calls.poll = command_poll;
    }
    if (options->list.count) {
        script->calls.list_problems = command_list_problems;
        script->calls.fetch_statement = command_fetch_statement;
    }
    return &script->judge;
}

const struct adapter command_adapter = {
    .name = "command",
    .settings = settings,
    .options_size = sizeof(struct command_options),
    .kind = command_kind,
    .check = command_check,
    .warn = command_warn,
    .default_type = command_default_type,
    .describe_site = command_describe_site,
    .open = command_open,
};
