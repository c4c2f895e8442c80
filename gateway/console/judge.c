/* `judge`: one file on the pool, as a job would be judged, with no Server and no Redis. */
#include "gateway/console/commands.h"

#include <string.h>
#include <unistd.h>

#include "gateway/console/output.h"
#include "gateway/console/verdict.h"
#include "gateway/evaluate/evaluate.h"
#include "gateway/jobs/fetch.h"
#include "gateway/jobs/unpack.h"
#include "protocol/base/stop_signals.h"
#include "protocol/base/text.h"
#include "protocol/problem/package.h"
#include "protocol/runner/identity.h"

#define MAX_JOB_CONFIG_BYTES MIB

struct trial {
    const struct arguments *arguments;
    struct config *config;
    char *folder;
    char *source_path;
    char *package_folder;
    char *job_id;
    struct evaluation_request request;
    struct call *step;
    struct result result;
};

static void on_started(void *context, const char *backend)
{
    (void)context;
    log_info("judging on %s", backend);
}

static void on_set_back(void *context, const char *backend, enum outcome outcome, const char *why)
{
    (void)context;
    log_warning("%s %s: %s", backend, outcome_verb(outcome), why);
}

static void on_evaluated(void *context, struct result *result, json_object *facts)
{
    struct trial *trial = context;

    (void)facts;
    trial->step = NULL;
    trial->result = *result;
    *result = (struct result){0};
    loop_stop(trial->request.loop);
}

static void on_unpacked(void *context, struct unpacked *unpacked)
{
    struct trial *trial = context;

    trial->step = NULL;
    if (unpacked->status != UNPACKING_DONE) {
        result_fail(&trial->result, "the package is refused: %s", unpacked->error.text);
        loop_stop(trial->request.loop);
        return;
    }
    trial->package_folder = xstrdup(unpacked->folder);
    trial->request.submission.package_folder = trial->package_folder;
    trial->step = evaluate(&trial->request);
}

static void on_interrupt(void *context)
{
    struct trial *trial = context;

    call_cancel(&trial->step);
    result_fail(&trial->result, "interrupted");
    loop_stop(trial->request.loop);
}

/* With the daemon's secret, the judges' caches are shared with it. Without a key, any will do. */
static void choose_secret(const struct config *config, uint8_t secret[BACKEND_SECRET_BYTES])
{
    struct identity identity;
    struct error no_key;

    if (identity_read(&identity, config->runner.key_path, &no_key))
        identity_derive(&identity, BACKEND_SECRET_PURPOSE, secret, BACKEND_SECRET_BYTES);
    else
        randombytes_buf(secret, BACKEND_SECRET_BYTES);
    identity_wipe(&identity);
}

static void run_on_pool(struct trial *trial)
{
    struct loop *loop = loop_new();
    struct stop_signals *signals = stop_signals_new(loop, on_interrupt, trial);
    uint8_t secret[BACKEND_SECRET_BYTES];

    choose_secret(trial->config, secret);
    trial->request.loop = loop;
    trial->request.pool = pool_new(&(struct pool_setup){.loop = loop,
                                                        .config = trial->config,
                                                        .work_folder = trial->folder,
                                                        .secret = secret,
                                                        .only = trial->arguments->backend});
    trial->step = unpack_package(loop, trial->arguments->operands[0], NULL, trial->folder,
                                 on_unpacked, trial);
    loop_run(loop);
    pool_free(trial->request.pool);
    stop_signals_free(signals);
    loop_free(loop);
}

static bool check_backend(const struct config *config, const char *name, struct error *error)
{
    for (size_t i = 0; i < config->backend_count; i++)
        if (!name || backend_is_called(&config->backends[i], name))
            return true;
    return error_set(error, "%s has no backend or group called \"%s\"", config->path, name);
}

static bool check_package(const char *path, struct error *error)
{
    if (access(path, R_OK) != 0)
        return error_errno(error, "cannot read the package %s", path);
    return file_size(path) >= 0 || error_set(error, "the package %s must be a ZIP file", path);
}

static bool read_job_config(const char *path, json_object **config, struct error *error)
{
    struct buffer text = {0};

    if (!path)
        return true;
    if (!file_read(path, MAX_JOB_CONFIG_BYTES, &text, error))
        return false;
    *config = json_parse(text.data, text.length, error);
    buffer_clear(&text);
    if (!*config)
        return error_prefix(error, "%s", path);
    return json_object_is_type(*config, json_type_object) ||
           error_set(error, "%s must hold a JSON object", path);
}

static bool copy_source(struct trial *trial, struct error *error)
{
    const char *path = trial->arguments->operands[1];
    const char *temporary = getenv("TMPDIR");
    struct buffer source = {0};

    trial->folder = file_make_unique_folder(temporary && *temporary == '/' ? temporary : "/tmp",
                                            "aj-gateway", error);
    if (!trial->folder)
        return false;
    trial->source_path = xasprintf("%s/%s", trial->folder, fetch_safe_name(basename(path)));
    bool ok = file_read(path, SERVER_FILE_BYTES, &source, error) &&
              file_write(trial->source_path, source.data, source.length, error);
    buffer_clear(&source);
    return ok;
}

static bool describe_job(struct trial *trial, struct error *error)
{
    const struct arguments *arguments = trial->arguments;
    json_object *props = json_new_object();
    json_object **config = &trial->request.submission.config;

    json_set_string(props, "type", STANDARD_IO_TYPE);
    json_set_string(props, "language", arguments->language);
    trial->job_id = xasprintf("local-%lld-%d", (long long)clock_wall_ms(), (int)getpid());
    trial->request = (struct evaluation_request){
        .submission = {.job_id = trial->job_id,
                       .submission_id = trial->job_id,
                       .problem_type = STANDARD_IO_TYPE,
                       .language = arguments->language,
                       .file_name = basename(arguments->operands[1]),
                       .props = props},
        .started = on_started,
        .set_back = on_set_back,
        .done = on_evaluated,
        .context = trial,
    };
    if (!check_backend(trial->config, arguments->backend, error) ||
        !check_package(arguments->operands[0], error) ||
        !read_job_config(arguments->job_config, config, error) || !copy_source(trial, error))
        return false;
    trial->request.submission.source_path = trial->source_path;
    trial->request.folder = trial->folder;
    return true;
}

static void trial_clear(struct trial *trial)
{
    struct error error;

    if (trial->folder && !file_remove_tree(trial->folder, &error))
        log_warning("%s", error.text);
    json_object_put(trial->request.submission.props);
    json_object_put(trial->request.submission.config);
    result_clear(&trial->result);
    config_free(trial->config);
    free(trial->folder);
    free(trial->source_path);
    free(trial->package_folder);
    free(trial->job_id);
}

enum exit_status command_judge(const struct arguments *arguments)
{
    struct trial trial = {.arguments = arguments};
    enum exit_status status = EXIT_USAGE;
    struct error error;

    if (!arguments->language) {
        output_complaint("judge needs --language, such as --language cpp17-gcc");
        return EXIT_USAGE;
    }
    trial.config = command_load_config(arguments);
    if (!trial.config)
        return EXIT_USAGE;

    if (describe_job(&trial, &error)) {
        run_on_pool(&trial);
        (arguments->json ? verdict_print_json : verdict_print)(&trial.result);
        status = trial.result.failure_reason ? EXIT_RUN_TIME : EXIT_DONE;
    } else {
        output_complaint("%s", error.text);
    }
    trial_clear(&trial);
    return status;
}
