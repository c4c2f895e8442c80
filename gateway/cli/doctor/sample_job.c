#include "gateway/cli/doctor/sample_job.h"

#include <string.h>

#include "gateway/config/languages.h"
#include "gateway/pool/deadline.h"
#include "protocol/base/file.h"
#include "protocol/base/text.h"
#include "protocol/problem/outcome.h"

#define DEADLINE_MS (2 * MINUTE_MS)

/* The probe programs print the sum of the bytes of their input. */
static const char *const package_files[][2] = {
    {"config.yml", "type: " STANDARD_IO_TYPE "\n"
                   "limits: {timeMs: 5000, memoryBytes: 268435456}\n"
                   "groups:\n"
                   "  - {group: 1, points: 100}\n"},
    {"tests/1a.in", "1\n"},
    {"tests/1a.out", "59\n"},
    {"tests/1b.in", "2\n"},
    {"tests/1b.out", "60\n"},
};

struct sample_job {
    struct call call;
    struct call *step;
    struct deadline *deadline;
    struct error why; /* what the deadline will report */
    struct string_list paths;
    struct marker id;
    struct package *package;
    struct language unknown_language;
    struct language_family unknown_family;
    struct submission submission;
    struct ticket ticket;
    bool must_compile;
    bool must_pass;
    outcome_fn *done;
    void *context;
};

bool sample_job_suits(const struct backend *backend)
{
    const struct judge *judge = backend_judge(backend);

    return judge->calls->submit && !judge_stores_submissions(judge) && !judge_dials_in(judge) &&
           string_list_has(&backend_config(backend)->problem_types, STANDARD_IO_TYPE);
}

static const char *find_solution(const struct backend *backend, const char *id)
{
    const struct backend_language *listed = backend_language(backend, id);
    const struct language *known = language_find_built_in(id);

    if (listed && listed->probe_source)
        return listed->probe_source;
    return known ? probe_source_for(known->family) : NULL;
}

bool sample_job_has_solution(const struct backend *backend, const char *language)
{
    return find_solution(backend, language) != NULL;
}

static void sample_job_free(struct call *call)
{
    struct sample_job *job = (struct sample_job *)call;

    call_cancel(&job->step);
    deadline_free(job->deadline);
    package_free(job->package);
    json_object_put(job->submission.props);
    json_object_put(job->ticket.notes);
    result_clear(&job->ticket.result);
    string_list_clear(&job->paths);
    free(job);
}

static bool check_result(const struct sample_job *job, struct error *error)
{
    const struct result *result = &job->ticket.result;
    bool is_refused = text_equal(result->verdict, test_reason_verdict(REASON_COMPILATION_ERROR));

    return !((job->must_compile && is_refused) ||
             (job->must_pass && result->score < result->max_score)) ||
           error_set(error, "a right program got \"%s\", %g of %g%s%.300s", result->verdict,
                     result->score, result->max_score, result->log ? ": " : "",
                     result->log ? result->log : "");
}

static void on_sample_job_graded(void *context, enum outcome outcome, const char *why)
{
    struct sample_job *job = context;

    job->step = NULL;
    if (outcome == OUTCOME_DONE && !check_result(job, &job->why))
        job->done(job->context, OUTCOME_FAILED, job->why.text);
    else
        job->done(job->context, outcome, why);
    sample_job_free(&job->call);
}

static void on_sample_job_overdue(void *context)
{
    struct sample_job *job = context;

    call_cancel(&job->step);
    on_sample_job_graded(job, OUTCOME_FAILED, job->why.text);
}

static const char *path_in(struct sample_job *job, const char *folder, const char *name)
{
    string_list_printf(&job->paths, "%s/%s", folder, name);
    return job->paths.items[job->paths.count - 1];
}

static bool lay_out_package(struct sample_job *job, const char *folder, struct error *error)
{
    if (!file_make_folders(path_in(job, folder, "tests"), error))
        return false;
    for (size_t i = 0; i < COUNT_OF(package_files); i++)
        if (!file_write(path_in(job, folder, package_files[i][0]), package_files[i][1],
                        strlen(package_files[i][1]), error))
            return false;
    job->submission.package_folder = folder;
    job->ticket.read.package = job->package = package_load(folder, STANDARD_IO_TYPE, NULL, error);
    return job->package != NULL;
}

/* The files go with doctor's own folder. */
static bool lay_out_job(struct sample_job *job, const char *work_folder, const char *source,
                        struct error *error)
{
    const char *folder = path_in(job, work_folder, job->id.text);

    job->submission.source_path = path_in(job, folder, job->submission.file_name);
    job->ticket.folder = path_in(job, folder, "call");
    return file_make_folders(job->ticket.folder, error) &&
           file_write(job->submission.source_path, source, strlen(source), error) &&
           lay_out_package(job, path_in(job, folder, "package"), error);
}

struct call *sample_job_run(const struct backend *backend, const char *language, outcome_fn *done,
                            void *context)
{
    const struct backend_context *place = backend_context(backend);
    const struct backend_language *listed = backend_language(backend, language);
    const struct language *known = language_find_built_in(language);
    const char *solution = find_solution(backend, language);
    int64_t deadline_ms = place->config->timeout_ms ? place->config->timeout_ms : DEADLINE_MS;
    struct sample_job *job = xcalloc(1, sizeof *job);

    *job = (struct sample_job){
        .call = {sample_job_free},
        .deadline = deadline_new(place->loop, on_sample_job_overdue, job),
        .id = probe_id_new(),
        .unknown_language = {.id = language, .label = language, .family = &job->unknown_family},
        .unknown_family = {.name = language},
        .submission = {.job_id = job->id.text,
                       .submission_id = job->id.text,
                       .problem_type = STANDARD_IO_TYPE,
                       .language = language,
                       .file_name = known ? known->family->file_name : "probe",
                       .is_probe = true,
                       .props = json_new_object()},
        .ticket = {.submission = &job->submission,
                   .language = listed,
                   .read.language = known ? known : &job->unknown_language,
                   .notes = json_new_object()},
        .must_compile = solution != NULL,
        .must_pass = solution && !(listed && listed->probe_source),
        .done = done,
        .context = context,
    };
    json_set_string(job->submission.props, "language", language);
    if (lay_out_job(job, place->work_folder, solution ? solution : "\n", &job->why)) {
        error_set(&job->why, "no answer within %s", clock_format_duration(deadline_ms).text);
        deadline_set(job->deadline, deadline_ms);
        job->step =
            place->judge->calls->submit(place->judge, &job->ticket, on_sample_job_graded, job);
    } else {
        deadline_set(job->deadline, 0);
    }
    return &job->call;
}
