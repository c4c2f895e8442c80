/* The commands of the command line. Each returns the exit status. */
#pragma once

#include "gateway/config/config.h"

enum exit_status {
    EXIT_DONE,
    EXIT_RUN_TIME,
    EXIT_USAGE
};

struct arguments {
    const char *config_path; /* NULL unless given */
    const char *language;
    const char *backend;
    const char *job_config;
    const char *problem;
    struct string_list only;
    const char *prefix;
    const char *output;
    const char *packages;
    const char *time_limit;
    const char *memory_limit;
    bool push;
    const char *login;
    const char *password_file;
    const char *since;
    const char *until;
    const char *verdict;
    const char *limit;
    const char *reason;
    bool json;
    bool follow;
    bool wait;
    bool failed;
    bool csv;
    bool yes;
    bool dry_run;
    bool no_jobs;
    char *const *operands; /* NULL ends the list */
};

enum exit_status command_init(const struct arguments *arguments);
enum exit_status command_check(const struct arguments *arguments);
enum exit_status command_run(const struct arguments *arguments);
enum exit_status command_judge(const struct arguments *arguments);
enum exit_status command_doctor(const struct arguments *arguments);
enum exit_status command_export(const struct arguments *arguments);
enum exit_status command_import(const struct arguments *arguments);
enum exit_status command_status(const struct arguments *arguments);
enum exit_status command_backends(const struct arguments *arguments);
enum exit_status command_jobs(const struct arguments *arguments);
enum exit_status command_failures(const struct arguments *arguments);
enum exit_status command_history(const struct arguments *arguments);
enum exit_status command_rejudge(const struct arguments *arguments);
enum exit_status command_dismiss(const struct arguments *arguments);
enum exit_status command_forget(const struct arguments *arguments);
enum exit_status command_differences(const struct arguments *arguments);
enum exit_status command_events(const struct arguments *arguments);
enum exit_status command_report(const struct arguments *arguments);
enum exit_status command_pause(const struct arguments *arguments);
enum exit_status command_resume(const struct arguments *arguments);
enum exit_status command_drain(const struct arguments *arguments);
enum exit_status command_enable(const struct arguments *arguments);
enum exit_status command_retry(const struct arguments *arguments);
enum exit_status command_fail(const struct arguments *arguments);
enum exit_status command_reload(const struct arguments *arguments);

/* Whether one is named, or is in one of the usual places. */
bool command_has_config(const struct arguments *arguments);

/* For a gateway that was not found: says so first, if the configuration was only a guess. */
void command_blame_config(const struct arguments *arguments, struct error *error);

/* Loads the configuration that a command is to use, or prints what is wrong and returns NULL. */
struct config *command_load_config(const struct arguments *arguments);

/* The same, for config_load_without_server() and config_load_redis(). */
struct config *command_load_config_without_server(const struct arguments *arguments);
struct config *command_load_redis_config(const struct arguments *arguments);

/* Whether --backend, which may be NULL, names a backend or a group. */
bool command_check_backend(const struct config *config, const char *name, struct error *error);
