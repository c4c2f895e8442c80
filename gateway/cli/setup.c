/* The commands that are about the configuration: check and run. */
#include "gateway/cli/commands.h"

#include <stdio.h>
#include <unistd.h>

#include "gateway/cli/output.h"
#include "gateway/config/suggest.h"
#include "gateway/daemon/daemon.h"
#include "gateway/pool/backend.h"
#include "protocol/base/text.h"

static const char *config_path(const struct arguments *arguments)
{
    if (arguments->config_path)
        return arguments->config_path;
    if (access(CONFIG_DEFAULT_PATH, F_OK) != 0 && access(CONFIG_SYSTEM_PATH, F_OK) == 0)
        return CONFIG_SYSTEM_PATH;
    return CONFIG_DEFAULT_PATH;
}

bool command_has_config(const struct arguments *arguments)
{
    return arguments->config_path || access(config_path(arguments), F_OK) == 0;
}

void command_blame_config(const struct arguments *arguments, struct error *error)
{
    if (!arguments->config_path && text_equal(config_path(arguments), CONFIG_SYSTEM_PATH))
        error_write(error,
                    "this folder has no " CONFIG_DEFAULT_PATH ", so name the configuration with -c "
                    "FILE, unless it is " CONFIG_SYSTEM_PATH ". With that one: %s",
                    error->text);
}

static void print_problems(const char *path, const struct config_problems *problems)
{
    for (size_t i = 0; i < problems->count; i++) {
        const struct config_problem *problem = &problems->items[i];

        if (problem->line)
            fprintf(stderr, "%s:%d: %s\n    %s\n", path, problem->line, problem->message,
                    problem->remedy);
        else
            fprintf(stderr, "%s: %s\n    %s\n", path, problem->message, problem->remedy);
    }
}

static struct config *load_with(const struct arguments *arguments,
                                struct config *(*load)(const char *path,
                                                       struct config_problems *problems))
{
    struct config_problems problems = {0};
    const char *path = config_path(arguments);
    struct config *config = load(path, &problems);

    print_problems(path, &problems);
    config_problems_clear(&problems);
    if (config) {
        log_set_level(config->log.level);
        log_set_format(config->log.format);
    }
    return config;
}

struct config *command_load_config(const struct arguments *arguments)
{
    return load_with(arguments, config_load);
}

struct config *command_load_config_without_server(const struct arguments *arguments)
{
    return load_with(arguments, config_load_without_server);
}

struct config *command_load_redis_config(const struct arguments *arguments)
{
    struct config_problems problems = {0};
    const char *path = config_path(arguments);
    struct config *config = config_load_redis(path, &problems);

    print_problems(path, &problems);
    config_problems_clear(&problems);
    return config;
}

bool command_check_backend(const struct config *config, const char *name, struct error *error)
{
    struct string_list names = {0};

    for (size_t i = 0; i < config->backend_count; i++)
        if (!name || backend_is_called(&config->backends[i], name))
            return true;
    for (size_t i = 0; i < config->backend_count; i++)
        string_list_add(&names, config->backends[i].name);
    error_write(error, "%s has no backend or group called \"%s\"; %s", config->path, name,
                suggest_nearest(name, &names).text);
    string_list_clear(&names);
    return false;
}

static json_object *check_document(const char *path, const struct config_problems *problems)
{
    json_object *document = json_new_object();
    json_object *list = json_new_array();

    for (size_t i = 0; i < problems->count; i++) {
        json_object *problem = json_new_object();

        json_set_string(problem, "file", path);
        json_set_int(problem, "line", problems->items[i].line);
        json_set_string(problem, "message", problems->items[i].message);
        json_set_string(problem, "remedy", problems->items[i].remedy);
        json_append(list, problem);
    }
    json_set_bool(document, "valid", problems->count == 0);
    json_set(document, "problems", list);
    return document;
}

enum exit_status command_check(const struct arguments *arguments)
{
    struct config_problems problems = {0};
    const char *path = config_path(arguments);
    struct config *config = config_load(path, &problems);
    enum exit_status status = config ? EXIT_DONE : EXIT_USAGE;

    print_problems(path, &problems);
    if (arguments->json)
        output_json(check_document(path, &problems));
    else if (config)
        output_line("%s is valid", path);
    config_problems_clear(&problems);
    config_free(config);
    return status;
}

enum exit_status command_run(const struct arguments *arguments)
{
    struct config *config = command_load_config(arguments);

    if (!config)
        return EXIT_USAGE;
    log_start_queue();
    bool clean = daemon_run(config);
    log_flush();
    config_free(config);
    return clean ? EXIT_DONE : EXIT_RUN_TIME;
}
