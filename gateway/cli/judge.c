/* `judge`: takes one file through the pool as a job would go, and prints the result. */
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "adapters/formats/formats.h"
#include "gateway/cli/commands.h"
#include "gateway/cli/export/problem_source.h"
#include "gateway/cli/import/packaging.h"
#include "gateway/cli/output.h"
#include "gateway/cli/package_check.h"
#include "gateway/config/suggest.h"
#include "gateway/evaluate/evaluate.h"
#include "gateway/jobs/fetch.h"
#include "gateway/jobs/package_cache.h"
#include "gateway/redis/guest.h"
#include "protocol/base/text.h"
#include "protocol/problem/package_warnings.h"
#include "protocol/runner/result.h"

#define NOTE_BYTES 200

static json_object *details_of(const struct result *result)
{
    struct error ignored;

    return result->details ? json_parse(result->details, strlen(result->details), &ignored) : NULL;
}

static void print_result_json(const struct result *result, const struct string_list *warnings)
{
    json_object *document = result_to_report(result);

    json_object_object_del(document, "runnerVersion");
    if (!result->failure_reason) {
        json_set(document, "details", details_of(result));
        json_set_string(document, "log", result->log ? result->log : "");
    }
    if (warnings->count)
        json_set(document, "warnings", json_new_strings(warnings));
    output_json(document);
}

static void add_text(struct string_list *cells, json_object *test, const char *name)
{
    char *text = json_member_text(test, name, NOTE_BYTES);

    string_list_add(cells, text ? text : "");
    free(text);
}

static void add_row(struct string_list *cells, json_object *test)
{
    double time_ms, memory_bytes, score, max_score;

    add_text(cells, test, "no");
    add_text(cells, test, "status");
    if (json_member_number(test, "timeMs", &time_ms))
        string_list_printf(cells, "%.0f ms", time_ms);
    else
        string_list_add(cells, "-");
    if (json_member_number(test, "memoryBytes", &memory_bytes))
        string_list_printf(cells, "%.1f MiB", memory_bytes / MIB);
    else
        string_list_add(cells, "-");
    if (json_member_number(test, "score", &score) &&
        json_member_number(test, "maxScore", &max_score))
        string_list_printf(cells, "%g/%g", score, max_score);
    else
        string_list_add(cells, "-");
    add_text(cells, test, "note");
}

static void print_tests(json_object *tests)
{
    static const char *const headings[] = {"TEST", "STATUS", "TIME", "MEMORY", "SCORE", "NOTE"};
    struct string_list cells = {0};

    cells_add(&cells, headings, COUNT_OF(headings));
    for (size_t i = 0; i < json_object_array_length(tests); i++)
        add_row(&cells, json_object_array_get_idx(tests, i));
    output_table(&cells, COUNT_OF(headings));
    output_line("%s", "");
}

static void print_result(const struct result *result)
{
    if (result->failure_reason) {
        char *text = xasprintf("not judged: %s", result->failure_reason);

        output_complaints(text); /* it may quote a compiler */
        free(text);
        return;
    }
    json_object *details = details_of(result);
    json_object *tests = json_member(details, "tests", json_type_array);

    if (tests)
        print_tests(tests);
    if (result->log) {
        output_text(result->log);
        output_line("%s", "");
    }
    output_line("%s, %g of %g", result->verdict, result->score, result->max_score);
    json_object_put(details);
}

#define MAX_JOB_CONFIG_BYTES MIB
#define STEP_LIMIT_MS (7 * DAY_MS) /* only a backstop: the pool has deadlines of its own */

struct local_job {
    const struct arguments *arguments;
    struct config *config;
    const struct backend_config *grader; /* with --problem */
    const char *source_argument;
    char *folder;
    char *source_path;
    char *package_folder;
    char *job_id;
    struct evaluation_request request;
    struct waiter waiter;
    struct result result;
    struct string_list warnings;
    struct error unpacking; /* why the ZIP is no package, if it is none */
    size_t foreign_count;   /* the problems of other systems that the package's path holds */
    bool misused;
    bool is_checked; /* with no source: the package's report has been printed */
    bool is_sound;
};

static void on_started(void *context, const char *backend)
{
    (void)context;
    log_info("judging on %s", backend);
}

static void on_set_back(void *context, const char *backend, const char *note)
{
    (void)context;
    (void)backend;
    log_warning("%s", note);
}

static void on_evaluated(void *context, struct result *result, json_object *facts)
{
    struct local_job *job = context;

    (void)facts;
    job->result = *result;
    *result = (struct result){0};
    waiter_resume(&job->waiter);
}

/* An interruption becomes the job's result. */
static void await_step(struct local_job *job, struct call *step)
{
    struct error error;

    if (!waiter_await(&job->waiter, step, STEP_LIMIT_MS, &error))
        result_fail(&job->result, "%s", error.text);
}

static bool is_package(const char *folder, const char *type)
{
    struct error error;
    struct package *package = package_load(folder, type, NULL, &error);

    if (package)
        package_free(package);
    return package != NULL;
}

/* Tests named in AlgoJudge's way are a package that lacks its config.yml, and that is to be said.
 */
static bool lacks_only_config(const struct foreign_problem *problem)
{
    const struct foreign_group *last = problem->groups[problem->group_count - 1];

    return text_equal(problem->format, "plain") && last->count &&
           fnmatch("tests/+([0-9])+([a-z]).in", last->tests[0].name, FNM_EXTMATCH | FNM_CASEFOLD) ==
               0;
}

static bool on_foreign_problem(void *context, struct foreign_problem *problem)
{
    struct local_job *job = context;

    if (!problem->format || lacks_only_config(problem))
        return true;
    if (job->foreign_count++) {
        result_fail(&job->result, "%s holds several problems; name one",
                    job->arguments->operands[0]);
        return false;
    }
    const struct prover prover = {&job->waiter, job->request.pool};
    struct packaging packaging = packaging_make(problem, DEFAULT_IMPORT_LIMITS, &prover, NULL);

    free(job->package_folder);
    job->package_folder = xasprintf("%s/converted.package", job->folder);
    if (problem->refusal)
        result_fail(&job->result, "the problem is refused: %s", problem->refusal);
    else if (rename(packaging.folder, job->package_folder) != 0)
        result_fail(&job->result, "cannot create %s", job->package_folder);
    string_list_add_all(&job->warnings, &problem->differences);
    return true;
}

/* Converts what is no package of AlgoJudge's, as `import` would. False if it is in no format. */
static bool convert_foreign(struct local_job *job)
{
    struct problem_search search = {
        .scratch = job->folder, .found = on_foreign_problem, .context = job, .is_quiet = true};

    formats_search(&search, job->arguments->operands[0]);
    return job->foreign_count > 0;
}

static void warn_about_package(struct local_job *job)
{
    const struct submission *submission = &job->request.submission;
    struct error reported_later;
    struct package *package = package_load(submission->package_folder, submission->problem_type,
                                           submission->config, &reported_later);

    if (package)
        package_list_warnings(package, &job->warnings);
    package_free(package);
    for (size_t i = 0; i < job->warnings.count; i++)
        output_complaint("warning: %s", job->warnings.items[i]);
}

static void on_package_checked(void *context, bool ok)
{
    struct local_job *job = context;

    job->is_checked = true;
    job->is_sound = ok;
    waiter_resume(&job->waiter);
}

static void on_unpacked(void *context, struct unpacked *unpacked)
{
    struct local_job *job = context;

    if (unpacked->status == UNPACKING_DONE)
        job->package_folder = xstrdup(unpacked->folder);
    else
        job->unpacking = unpacked->error;
    waiter_resume(&job->waiter);
}

static void open_package(struct local_job *job)
{
    if (!job->package_folder)
        await_step(job, unpack_package(job->waiter.loop, job->arguments->operands[0], NULL,
                                       job->folder, on_unpacked, job));
    const char *folder = job->package_folder;

    if (job->result.failure_reason ||
        (folder && (is_package(folder, STANDARD_IO_TYPE) || is_package(folder, OUTPUT_ONLY_TYPE))))
        return;
    if (!convert_foreign(job) && !job->package_folder)
        result_fail(&job->result, "the package is refused: %s", job->unpacking.text);
}

static void judge_on_package(struct local_job *job)
{
    open_package(job);
    if (job->result.failure_reason)
        return;
    job->request.submission.package_folder = job->package_folder;
    if (!job->source_argument) {
        await_step(
            job, package_check_start(&job->request, job->arguments->json, on_package_checked, job));
        return;
    }
    job->misused = !job->arguments->language && is_package(job->package_folder, STANDARD_IO_TYPE);
    if (job->misused) {
        output_complaint("this package needs --language, such as --language cpp17-gcc");
        return;
    }
    warn_about_package(job);
    await_step(job, evaluate(&job->request));
}

static void run_on_pool(struct local_job *job)
{
    waiter_open(&job->waiter);

    struct loop *loop = job->waiter.loop;
    struct identity identity;
    struct error no_key;
    /* With the daemon's key, the judges' caches are shared with it. */
    bool has_key = identity_read(&identity, job->config->runner.key_path, &no_key);
    struct guest *guest = job->grader ? guest_new(loop, job->config, job->job_id) : NULL;

    job->request.loop = loop;
    job->request.tickets = guest_tickets(guest);
    job->request.pool = pool_new(&(struct pool_setup){.loop = loop,
                                                      .config = job->config,
                                                      .arbiter = guest_arbiter(guest),
                                                      .work_folder = job->folder,
                                                      .identity = has_key ? &identity : NULL,
                                                      .is_one_off = true,
                                                      .only = job->arguments->backend});
    identity_wipe(&identity);
    if (job->grader)
        await_step(job, evaluate(&job->request));
    else
        judge_on_package(job);
    pool_free(job->request.pool);
    guest_free(guest);
    waiter_close(&job->waiter);
}

/* A folder is read where it is, and a ZIP is unpacked later. */
static bool find_package(struct local_job *job, const char *path, struct error *error)
{
    struct stat status;

    if (access(path, R_OK) != 0 || stat(path, &status) != 0 ||
        (S_ISDIR(status.st_mode) && !(job->package_folder = realpath(path, NULL))))
        return error_errno(error, "cannot read the package %s", path);
    return job->package_folder || S_ISREG(status.st_mode) ||
           error_set(error, "the package %s must be a ZIP file or a folder", path);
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

static bool copy_source(struct local_job *job, struct error *error)
{
    const char *path = job->source_argument;
    struct buffer source = {0};

    job->folder = file_make_temporary_folder(error);
    if (!job->folder || !path)
        return job->folder != NULL;
    job->source_path = xasprintf("%s/%s", job->folder, fetch_safe_name(basename(path)));
    bool ok = file_read(path, SERVER_FILE_BYTES, &source, error) &&
              file_write(job->source_path, source.data, source.length, error);
    buffer_clear(&source);
    return ok;
}

static bool read_operands(struct local_job *job, struct error *error)
{
    const struct arguments *arguments = job->arguments;

    job->source_argument = arguments->operands[arguments->problem ? 0 : 1];
    if (!arguments->problem)
        return command_check_backend(job->config, arguments->backend, error) &&
               find_package(job, arguments->operands[0], error);
    if (!arguments->backend || !arguments->language)
        return error_set(error, "--problem needs --backend NAME, the grader that has it, and "
                                "--language ID, such as cpp17-gcc");
    job->grader = problem_source_find(job->config, arguments->backend, error);
    return job->grader;
}

static const char *choose_type(const struct local_job *job)
{
    if (job->grader)
        return lookup_type(job->grader);
    return job->arguments->language ? STANDARD_IO_TYPE : OUTPUT_ONLY_TYPE;
}

static bool describe_job(struct local_job *job, struct error *error)
{
    const struct arguments *arguments = job->arguments;
    const char *type = choose_type(job);
    json_object *props = json_new_object();
    json_object **config = &job->request.submission.config;

    json_set_string(props, "type", type);
    json_set_string(props, "language", arguments->language);
    job->job_id = xasprintf("local-%lld-%d", (long long)clock_wall_ms(), (int)getpid());
    job->request = (struct evaluation_request){
        .submission = {.job_id = job->job_id,
                       .submission_id = job->job_id,
                       .problem_type = type,
                       .language = arguments->language,
                       .file_name = job->source_argument ? basename(job->source_argument) : NULL,
                       .props = props},
        .is_for_author = true,
        .started = on_started,
        .set_back = on_set_back,
        .done = on_evaluated,
        .context = job,
    };
    if (!read_job_config(arguments->job_config, config, error) || !copy_source(job, error))
        return false;
    job->request.submission.source_path = job->source_path;
    job->request.folder = job->folder;
    return true;
}

/* On failure that is the job's result. */
static bool name_problem(struct local_job *job)
{
    json_object **props = &job->request.submission.problem_version_props;
    struct error error;

    *props = lookup_props(job->config, job->grader, job->arguments->backend,
                          job->arguments->problem, job->folder, &error);
    if (!*props)
        result_fail(&job->result, "%s", error.text);
    return *props;
}

/* A failure in a language that no backend lists is told the choices. */
static void add_language_choices(struct local_job *job)
{
    const char *asked = job->arguments->language;
    const struct language *official = language_find(asked);
    struct string_list ids = {0};
    struct error reason;

    for (size_t i = 0; i < job->config->backend_count; i++) {
        const struct backend_config *backend = &job->config->backends[i];

        if (job->arguments->backend && !backend_is_called(backend, job->arguments->backend))
            continue;
        if (!backend->language_count && !string_list_has(&ids, asked))
            string_list_add(&ids, asked); /* it takes any */
        for (size_t k = 0; k < backend->language_count; k++)
            if (!string_list_has(&ids, backend->languages[k].id))
                string_list_add(&ids, backend->languages[k].id);
    }
    if (!string_list_has(&ids, asked) && !(official && string_list_has(&ids, official->id))) {
        error_write(&reason, "%s; %s", job->result.failure_reason,
                    suggest_language(asked, &ids).text);
        result_fail(&job->result, "%s", reason.text);
    }
    string_list_clear(&ids);
}

static void local_job_clear(struct local_job *job)
{
    struct error error;

    if (job->folder && !file_remove_tree(job->folder, &error))
        log_warning("%s", error.text);
    json_object_put(job->request.submission.props);
    json_object_put(job->request.submission.problem_version_props);
    json_object_put(job->request.submission.config);
    result_clear(&job->result);
    string_list_clear(&job->warnings);
    config_free(job->config);
    free(job->folder);
    free(job->source_path);
    free(job->package_folder);
    free(job->job_id);
}

enum exit_status command_judge(const struct arguments *arguments)
{
    struct local_job job = {.arguments = arguments};
    enum exit_status status = EXIT_USAGE;
    struct error error;

    if (arguments->problem ? arguments->operands[1] != NULL
                           : !arguments->operands[1] && arguments->language) {
        output_complaint("usage: aj-gateway judge PACKAGE [SOURCE], or judge --problem ID SOURCE; "
                         "see aj-gateway judge --help");
        return EXIT_USAGE;
    }
    job.config = command_load_config_without_server(arguments);
    if (!job.config)
        return EXIT_USAGE;

    if (read_operands(&job, &error) && describe_job(&job, &error)) {
        if (!job.grader || name_problem(&job))
            run_on_pool(&job);
        if (job.result.failure_reason && arguments->language)
            add_language_choices(&job);
        if (job.is_checked) {
            status = job.is_sound ? EXIT_DONE : EXIT_RUN_TIME;
        } else if (!job.misused) {
            if (arguments->json)
                print_result_json(&job.result, &job.warnings);
            else
                print_result(&job.result);
            status = job.result.failure_reason ? EXIT_RUN_TIME : EXIT_DONE;
        }
    } else {
        output_complaint("%s", error.text);
    }
    local_job_clear(&job);
    return status;
}
