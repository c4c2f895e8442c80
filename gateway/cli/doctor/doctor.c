/* `doctor`: tries the Server, Redis and every backend, and disturbs no running gateway. */
#include "gateway/cli/commands.h"

#include <errno.h>
#include <unistd.h>

#include "gateway/cli/doctor/backend_check.h"
#include "gateway/cli/doctor/coverage.h"
#include "gateway/cli/doctor/findings.h"
#include "gateway/cli/doctor/redis_check.h"
#include "gateway/cli/doctor/report.h"
#include "gateway/cli/doctor/scoring_check.h"
#include "gateway/cli/doctor/server_check.h"
#include "gateway/cli/export/problem_source.h"
#include "gateway/cli/output.h"
#include "gateway/pool/pool.h"
#include "protocol/base/file.h"
#include "protocol/base/stop_signals.h"

struct doctor {
    struct config *config;
    const char *only; /* the backend or group to try; NULL for all */
    struct identity key;
    const struct identity *identity; /* NULL without a key */
    json_object *report;
    json_object *findings;
    struct loop *loop;
    size_t unfinished; /* checks */
};

static bool read_key(struct doctor *doctor, struct identity *identity)
{
    const char *path = doctor->config->runner.key_path;
    struct error error;

    if (identity_read(identity, path, &error))
        return true;
    if (access(path, F_OK) != 0 && errno == ENOENT)
        findings_warning(doctor->findings, "key",
                         "start `aj-gateway run`, then approve the Runner in the manager panel",
                         "there is no key in %s yet, so approval cannot be checked", path);
    else
        findings_problem(doctor->findings, "key",
                         "run doctor as the gateway's user, and check runner.key_path", "%s",
                         error.text);
    return false;
}

static void check_services(struct doctor *doctor)
{
    doctor->identity = read_key(doctor, &doctor->key) ? &doctor->key : NULL;
    log_info("trying the Server");
    json_set(doctor->report, "server",
             server_check(doctor->config, doctor->identity, doctor->findings));
    log_info("trying Redis");
    json_set(doctor->report, "redis", redis_check(&doctor->config->redis, doctor->findings));
}

static json_object *describe_backend(const struct backend_check *check)
{
    const struct backend_config *config = backend_config(check->backend);
    json_object *backend = json_new_object();
    json_object *languages = json_new_object();

    for (size_t i = 0; i < config->language_count; i++)
        json_set_string(languages, config->languages[i].id, condition_name(check->languages[i]));
    json_set_string(backend, "name", config->name);
    json_set_string(backend, "adapter", config->adapter->name);
    json_set_string(backend, "group", config->group);
    json_set_string(backend, "state", condition_name(check->condition));
    json_set(backend, "languages", languages);
    json_set_number(backend, "timeFactor", config->time_factor);
    if (check->time_ms) {
        json_set_int(backend, "timeMs", check->time_ms);
        json_set_string(backend, "timedIn", check->timed_in->id);
    }
    if (check->has_catalog) {
        json_set_int(backend, "problemCount", (int64_t)check->catalog.count);
        json_set(backend, "judgeLanguages",
                 problem_source_languages(config, backend_judge(check->backend), &check->catalog));
    }
    return backend;
}

static void sum_up(struct doctor *doctor, const struct backend_check *checks, size_t count)
{
    json_object *backends = json_new_array();

    for (size_t i = 0; i < count; i++)
        json_append(backends, describe_backend(&checks[i]));
    scoring_check(checks, count, doctor->findings);
    speed_compare_groups(checks, count, doctor->findings);
    json_set(doctor->report, "backends", backends);
    if (!doctor->only)
        json_set(doctor->report, "coverage", coverage_compare(doctor->config, checks));
    json_set(doctor->report, "findings", json_object_get(doctor->findings));
    json_set_bool(doctor->report, "ok", !findings_have_problem(doctor->findings));
}

static void on_backend_checked(void *context)
{
    struct doctor *doctor = context;

    if (--doctor->unfinished == 0)
        loop_stop(doctor->loop);
}

static void on_interrupted(void *context)
{
    loop_stop(((struct doctor *)context)->loop);
}

static void run_backend_checks(struct doctor *doctor, const struct pool *pool)
{
    size_t open, count = 0;
    const struct backend *const *backends = pool_backends(pool, &open);
    struct backend_check *checks = xcalloc(open, sizeof *checks);
    int64_t patience_ms = doctor->config->jobs.patience_ms;

    for (size_t i = 0; i < open; i++)
        if (!doctor->only || backend_is_called(backend_config(backends[i]), doctor->only))
            backend_check_start(&checks[count++], backends[i], patience_ms, doctor->findings,
                                on_backend_checked, doctor);
    doctor->unfinished = count;
    loop_run(doctor->loop);
    if (!doctor->unfinished)
        sum_up(doctor, checks, count);
    for (size_t i = 0; i < count; i++)
        backend_check_destroy(&checks[i]);
    free(checks);
}

static bool check_backends(struct doctor *doctor, struct error *error)
{
    char *folder = file_make_temporary_folder(error);

    if (!folder)
        return false;
    log_info("trying the backends");
    doctor->loop = loop_new();
    struct stop_signals *signals = stop_signals_new(doctor->loop, on_interrupted, doctor);
    struct pool *pool = pool_new(&(struct pool_setup){.loop = doctor->loop,
                                                      .ignores_absences = true,
                                                      .config = doctor->config,
                                                      .work_folder = folder,
                                                      .identity = doctor->identity,
                                                      .only = doctor->only,
                                                      .only_looks = true});

    run_backend_checks(doctor, pool);
    pool_free(pool);
    stop_signals_free(signals);
    loop_free(doctor->loop);
    if (!file_remove_tree(folder, error))
        log_warning("%s", error->text);
    free(folder);
    return !doctor->unfinished || error_set(error, "interrupted");
}

enum exit_status command_doctor(const struct arguments *arguments)
{
    struct doctor doctor = {.config = command_load_config(arguments), .only = arguments->backend};
    struct error error;

    if (!doctor.config)
        return EXIT_USAGE;
    if (!command_check_backend(doctor.config, doctor.only, &error)) {
        output_complaint("%s", error.text);
        config_free(doctor.config);
        return EXIT_USAGE;
    }
    doctor.report = json_new_object();
    doctor.findings = json_new_array();
    check_services(&doctor);
    bool finished = check_backends(&doctor, &error);
    bool ok = finished && !findings_have_problem(doctor.findings);

    if (!finished)
        output_complaint("%s", error.text);
    else if (arguments->json)
        output_json(json_object_get(doctor.report));
    else
        report_print(doctor.report);
    json_object_put(doctor.findings);
    json_object_put(doctor.report);
    identity_wipe(&doctor.key);
    config_free(doctor.config);
    return ok ? EXIT_DONE : EXIT_RUN_TIME;
}
