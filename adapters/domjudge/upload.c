/* A package's problem has a name that stands for its contents and limits, and DOMjudge refuses a
 * second problem of one name. So the contest's list is all that replicas and restarts need to
 * share.
 *
 * When something goes wrong:
 * - DOMjudge lists a problem before it has stored the tests. One that lacks them is waited for, and
 *   is replaced once its upload must have ended.
 * - After a refusal or a lost answer the list is read again, since the problem may be there. */
#include <string.h>

#include "adapters/domjudge/api.h"
#include "adapters/formats/writers.h"
#include "protocol/base/log.h"
#include "protocol/base/text.h"
#include "protocol/base/worker.h"

#define TITLE_PREFIX "AlgoJudge package of "
#define UPLOAD_MS (4 * MINUTE_MS)

/* With room above a test's limit, a run that passes the limit is seen to. */
#define MEMORY_HEADROOM_MIB 16

bool domjudge_uploaded_at(json_object *problem, int64_t *wall_ms)
{
    const char *title = json_member_string(problem, "name");

    return hosted_name_is_ours(json_member_string(problem, "label")) && title &&
           strncmp(title, TITLE_PREFIX, strlen(TITLE_PREFIX)) == 0 &&
           domjudge_read_time(title + strlen(TITLE_PREFIX), wall_ms);
}

/* What a worker thread needs to write the ZIP. */
struct problem_writing {
    struct hosted_package *package;
    struct domjudge_problem problem;
    char *parent;
    char *folder;
    bool ok;
    struct error error;
};

static void write_problem(void *payload)
{
    struct problem_writing *writing = payload;
    char *title = xasprintf(TITLE_PREFIX "%s", clock_format(clock_wall_ms()).text);

    writing->folder = file_make_work_folder(writing->parent, "problem", &writing->error);
    writing->ok =
        writing->folder && domjudge_problem_write(writing->package, &writing->problem, title,
                                                  writing->folder, &writing->error);
    free(title);
}

static void release_writing(void *payload)
{
    struct problem_writing *writing = payload;
    struct error ignored;

    if (writing->folder) /* it has one file at most, and the workers may have stopped */
        file_remove_tree(writing->folder, &ignored);
    hosted_package_free(writing->package);
    free(writing->parent);
    free(writing->folder);
    free(writing);
}

struct package_upload {
    struct domjudge_call call;
    struct ticket *ticket;
    struct domjudge_problem problem;
    struct hosted_package *package; /* until it is written */
    struct hosted_name name;
    struct timer *pause;
    bool is_uploading; /* its name is in the backend's list */
    char *folder;

    /* Of its upload, once that has ended. */
    enum outcome outcome;
    char *why;

    /* What the latest list says of the problem. */
    char *id; /* NULL if it is not there */
    bool is_whole;
    int64_t uploaded_at;
};

static void list_problems(void *context);

static void on_problem_sent(void *context, const struct domjudge_reply *reply)
{
    struct package_upload *upload = context;
    /* PHP drops a file that is over its limit, and DOMjudge then misses it. */
    bool is_too_large =
        reply->answer->status == 413 || domjudge_says(reply, 400, "ZIP file missing");

    upload->outcome = is_too_large                     ? OUTCOME_UNFIT
                      : reply->outcome == OUTCOME_DONE ? OUTCOME_FAILED
                                                       : reply->outcome;
    upload->why =
        xstrdup(is_too_large ? "the package is too large for DOMjudge's web server; raise "
                               "PHP's upload_max_filesize and post_max_size"
                : reply->outcome == OUTCOME_DONE
                    ? "DOMjudge took the package, but does not list it with all its tests"
                    : reply->error.text);
    if (reply->outcome == OUTCOME_DONE)
        log_info("backend %s: a package is now the problem %s", upload->call.domjudge->setup->name,
                 upload->name.text);
    list_problems(upload);
}

static void on_problem_written(void *context, void *payload)
{
    struct package_upload *upload = context;
    struct problem_writing *writing = payload;

    upload->call.base.step = NULL;
    if (!writing->ok) {
        judge_call_end(&upload->call.base, OUTCOME_BUSY, writing->error.text);
        return;
    }
    upload->folder = writing->folder;
    writing->folder = NULL;

    char *path = xasprintf("%s/problem.zip", upload->folder);
    char *file_name = xasprintf("%s.zip", upload->name.text);
    const struct http_part parts[] = {{"zip", file_name, .path = path},
                                      http_field_part("problem", upload->id)};
    struct http_request http = {.method = "POST",
                                .once = true,
                                .parts = parts,
                                .part_count = COUNT_OF(parts) - !upload->id,
                                .timeout_ms = UPLOAD_MS,
                                .max_answer_bytes = HTTP_DEFAULT_ANSWER_BYTES};

    domjudge_send(&upload->call, (struct domjudge_request){"/problems", .http = http},
                  on_problem_sent);
    free(file_name);
    free(path);
}

static void start_writing(struct package_upload *upload)
{
    static const struct work_type type = {write_problem, release_writing};
    struct domjudge *domjudge = upload->call.domjudge;
    struct problem_writing *writing = xcalloc(1, sizeof *writing);

    *writing = (struct problem_writing){.package = upload->package,
                                        .problem = upload->problem,
                                        .parent = xstrdup(domjudge->setup->work_folder)};
    upload->package = NULL;
    upload->is_uploading = true;
    string_list_add(&domjudge->uploading, upload->name.text);
    upload->call.base.step =
        worker_run(domjudge->setup->loop, &type, writing, on_problem_written, upload);
}

static bool take_problem(void *context, json_object *problem, struct error *error)
{
    struct package_upload *upload = context;
    int64_t tests;

    if (!text_equal(json_member_string(problem, "label"), upload->name.text))
        return true;
    if (!domjudge_uploaded_at(problem, &upload->uploaded_at) || !domjudge_member_id(problem, "id"))
        return error_set(error, "the problem %s has been changed; delete it", upload->name.text);
    text_replace(&upload->id, domjudge_member_id(problem, "id"));
    upload->is_whole = json_member_int(problem, "test_data_count", &tests) &&
                       tests == (int64_t)upload->ticket->read.package->test_count;
    return true;
}

static bool is_on_its_way(const struct package_upload *upload)
{
    return (!upload->is_uploading &&
            string_list_has(&upload->call.domjudge->uploading, upload->name.text)) ||
           (upload->id && clock_wall_ms() - upload->uploaded_at < UPLOAD_MS);
}

static void on_problems_listed(void *context, const struct domjudge_reply *reply)
{
    struct package_upload *upload = context;
    struct domjudge *domjudge = upload->call.domjudge;

    if (domjudge_end_on_failure(&upload->call, reply))
        return;
    if (upload->is_whole) {
        json_set_string(upload->ticket->notes, NOTE_PROBLEM, upload->id);
        domjudge_note_use(domjudge, upload->name.text);
        judge_call_end(&upload->call.base, OUTCOME_DONE, NULL);
    } else if (is_on_its_way(upload)) {
        timer_set(upload->pause, domjudge->options->poll_interval_ms);
    } else if (upload->why) {
        judge_call_end(&upload->call.base, upload->outcome, upload->why);
    } else {
        start_writing(upload);
    }
}

/* A list that was made before this gateway's own upload had ended would start a second one. */
static void list_problems(void *context)
{
    struct package_upload *upload = context;
    const struct domjudge *domjudge = upload->call.domjudge;

    text_replace(&upload->id, NULL);
    if (is_on_its_way(upload))
        timer_set(upload->pause, domjudge->options->poll_interval_ms);
    else
        domjudge_send(&upload->call, (struct domjudge_request){"/problems", .take = take_problem},
                      on_problems_listed);
}

static void on_package_read(void *context, struct hosted_package *package, const char *why)
{
    struct package_upload *upload = context;

    upload->call.base.step = NULL;
    if (!package) {
        judge_call_end(&upload->call.base, OUTCOME_BUSY, why);
        return;
    }
    upload->package = package;
    upload->name = domjudge_problem_name(package, &upload->problem);
    list_problems(upload);
}

/* DOMjudge only stops a run, at the highest limits that any test needs. The gateway then holds what
 * was measured to the test's own. */
static void read_package(void *context)
{
    struct package_upload *upload = context;
    struct domjudge *domjudge = upload->call.domjudge;
    const struct ticket_package *read = &upload->ticket->read;
    struct domjudge_problem *problem = &upload->problem;

    problem->contest = domjudge->options->contest;
    for (size_t i = 0; i < read->package->test_count; i++) {
        struct run_limits limits = package_test_limits(read->package, i, read->language);

        problem->time_ms = MAX(problem->time_ms, run_stop_time_ms(limits.time_ms));
        problem->memory_mib =
            MAX(problem->memory_mib, limits.memory_bytes / MIB + MEMORY_HEADROOM_MIB);
    }
    upload->call.base.step = hosting_read(domjudge->setup->loop, domjudge->digests, upload->ticket,
                                          on_package_read, upload);
}

static void upload_clear(void *context)
{
    struct package_upload *upload = context;

    if (upload->is_uploading)
        string_list_remove(&upload->call.domjudge->uploading, upload->name.text);
    if (upload->folder)
        worker_remove_tree(upload->call.base.loop, upload->folder);
    hosted_package_free(upload->package);
    timer_free(upload->pause);
    free(upload->folder);
    free(upload->why);
    free(upload->id);
}

struct call *domjudge_upload_package(struct judge *judge, struct ticket *ticket, outcome_fn *done,
                                     void *context)
{
    struct package_upload *upload =
        domjudge_call_new(sizeof *upload, judge, read_package, done, context);

    upload->call.clear = upload_clear;
    upload->ticket = ticket;
    upload->pause = timer_new(upload->call.base.loop, list_problems, upload);
    return &upload->call.base.call;
}
