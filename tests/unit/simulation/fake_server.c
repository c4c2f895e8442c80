/* The Server's queue and leases, behind the Runner's calls. A source is its job's number. */
#include "tests/unit/simulation/simulation.h"

#include <stdio.h>

#include "adapters/shared/zip_writer.h"
#include "protocol/problem/package.h"
#include "protocol/runner/files.h"
#include "protocol/runner/leases.h"

#define MAX_DELIVERIES 5

FAKE(attachment_send);
FAKE(download_file);
FAKE(leases_send);
FAKE(runner_claim);
FAKE(runner_progress);
FAKE(runner_report);
FAKE(session_last_success_ms);
FAKE(session_may_claim);

struct server_call {
    struct call call;
    struct timer *timer;
    bool (*serve)(struct server_call *call, struct reply *reply); /* false to keep it open */
    reply_fn *done;
    leases_done_fn *leases_done;
    void *context;

    int64_t lease_ms;
    int64_t waits_until;
    struct sim_job *job;
    struct sim_package *package;
    char *path;
    json_object *report;
    struct string_list leases; /* ids and tokens in turn */
};

static struct sim_package usual_package;
static int64_t last_success_ms;

static struct sim_job *find_job(const char *id)
{
    return &sim.submitted[strtol(id, NULL, 10)];
}

static bool holds_lease(const struct sim_job *job, const char *token)
{
    return job->is_leased && strtol(token, NULL, 10) == job->deliveries;
}

static void pack(struct sim_package *package)
{
    struct zip_member *files = xcalloc(2 * package->tests + 1, sizeof *files);
    char *config = xasprintf("type: standard-io@1\nlimits: {timeMs: %d, memoryBytes: 67108864}\n"
                             "groups: [{group: 1, points: 50}, {group: 2, points: 50}]\n# %zu\n",
                             SIM_LIMIT_MS, sim.job_count);
    char *path = xasprintf("%s/package.zip", sim.folder);
    struct string_list names = {0};
    struct error error;

    for (size_t i = 0; i < 2 * package->tests; i++) {
        string_list_printf(&names, "tests/%zu%c.%s", 1 + i / 2 % 2, (int)('a' + i / 4),
                           i % 2 ? "out" : "in");
        files[i] = (struct zip_member){.name = names.items[i], .bytes = "right\n", .length = 6};
    }
    files[2 * package->tests] =
        (struct zip_member){.name = "config.yml", .bytes = config, .length = strlen(config)};
    assert_true(zip_writer_write(path, files, 2 * package->tests + 1, &error));
    assert_true(file_read(path, MIB, &package->zip, &error));
    package->sha256 = sha256_of(package->zip.data, package->zip.length);
    string_list_clear(&names);
    free(path);
    free(config);
    free(files);
}

struct sim_job *sim_submit(struct sim_job job)
{
    struct sim_job *stored = &sim.submitted[sim.job_count];

    assert_true(sim.job_count < SIM_MAX_JOBS);
    usual_package.tests = 2;
    *stored = job;
    stored->language = job.language ? job.language : "python3";
    stored->package = job.package ? job.package : &usual_package;
    stored->run_ms = job.run_ms ? job.run_ms : 100;
    stored->submitted_at = clock_steady_ms();
    snprintf(stored->id, sizeof stored->id, "%zu", sim.job_count++);
    if (!stored->package->zip.length)
        pack(stored->package);
    return stored;
}

void fake_server_clear(void)
{
    for (size_t i = 0; i < sim.job_count; i++)
        buffer_clear(&sim.submitted[i].package->zip);
}

static void server_call_free(struct call *base)
{
    struct server_call *call = (struct server_call *)base;

    timer_free(call->timer);
    json_object_put(call->report);
    string_list_clear(&call->leases);
    free(call->path);
    free(call);
}

static void answer_leases(const struct server_call *call)
{
    size_t count = call->leases.count / 2;
    struct lease_answer *items = xcalloc(count, sizeof *items);

    for (size_t i = 0; i < count; i++) {
        struct lease lease = {call->leases.items[2 * i], call->leases.items[2 * i + 1]};
        struct sim_job *job = find_job(lease.job_id);

        items[i] = (struct lease_answer){lease, LEASE_UNKNOWN, call->lease_ms};
        if (!sim.server_is_down)
            items[i].fate = holds_lease(job, lease.token) ? LEASE_DONE : LEASE_LOST;
        if (items[i].fate == LEASE_DONE) {
            job->renewals++;
            job->lease_ends_at = MAX(job->lease_ends_at, clock_steady_ms() + call->lease_ms);
        }
    }
    call->leases_done(call->context, &(struct leases_answer){items, count, 0});
    free(items);
}

static void on_call_arrived(void *context)
{
    struct server_call *call = context;
    struct reply reply = {.kind = sim.server_is_down ? REPLY_UNAVAILABLE : REPLY_OK};

    for (size_t i = 0; i < sim.job_count; i++)
        sim.submitted[i].is_leased &= clock_steady_ms() < sim.submitted[i].lease_ends_at;
    if (!sim.server_is_down) {
        last_success_ms = clock_steady_ms();
        if (call->serve && !call->serve(call, &reply)) {
            timer_set(call->timer, SIM_LATENCY_MS);
            return;
        }
    }
    if (call->leases_done)
        answer_leases(call);
    else
        call->done(call->context, &reply);
    json_object_put(reply.body);
    server_call_free(&call->call);
}

static struct call *send_call(struct server_call wanted, int64_t delay_ms)
{
    struct server_call *call = xcalloc(1, sizeof *call);

    *call = wanted;
    call->call.cancel = server_call_free;
    call->timer = timer_new(NULL, on_call_arrived, call);
    timer_set(call->timer, SIM_LATENCY_MS + delay_ms);
    return &call->call;
}

static json_object *describe_job(const struct sim_job *job)
{
    char *text = xasprintf(
        "{\"jobId\":\"%s\",\"submissionId\":\"s%s\",\"leaseToken\":\"%d\","
        "\"problemType\":\"" STANDARD_IO_TYPE "\",\"props\":{\"language\":\"%s\"},"
        "\"packageFileId\":\"p%s\",\"packageSha256\":\"%s\",\"files\":[{\"name\":\"source\","
        "\"fileName\":\"%s\",\"fileId\":\"s%s\",\"sha256\":\"%s\"}]}",
        job->id, job->id, job->deliveries, job->language, job->id, job->package->sha256.hex,
        language_find(job->language)->family->file_name, job->id,
        sha256_of(job->id, strlen(job->id)).hex);
    json_object *document = json_parse_stored(text, json_type_object);

    free(text);
    return document;
}

static bool serve_claim(struct server_call *call, struct reply *reply)
{
    for (struct sim_job *job = sim.submitted; job < sim.submitted + sim.job_count; job++) {
        if (job->is_leased || job->is_finished)
            continue;
        job->is_leased = true;
        job->deliveries++;
        job->lease_ends_at = clock_steady_ms() + call->lease_ms;
        reply->body = describe_job(job);
        return true;
    }
    return clock_steady_ms() >= call->waits_until;
}

struct call *fake_runner_claim(struct session *session, int64_t lease_ms, int64_t wait_ms,
                               reply_fn *done, void *context)
{
    (void)session;
    return send_call((struct server_call){.serve = serve_claim,
                                          .done = done,
                                          .context = context,
                                          .lease_ms = lease_ms,
                                          .waits_until = clock_steady_ms() + wait_ms},
                     0);
}

static bool serve_file(struct server_call *call, struct reply *reply)
{
    const struct sim_package *package = call->package;
    bool ok = package ? file_write(call->path, package->zip.data, package->zip.length, &reply->why)
                      : file_write(call->path, call->job->id, strlen(call->job->id), &reply->why);

    reply->kind = ok ? REPLY_OK : REPLY_UNAVAILABLE;
    reply->is_local = !ok;
    return true;
}

struct call *fake_download_file(struct session *session, const struct stored_file *file,
                                const char *path, reply_fn *done, void *context)
{
    struct sim_job *job = find_job(file->id + 1);
    struct sim_package *package = file->id[0] == 'p' ? job->package : NULL;

    (void)session;
    if (package)
        package->downloads++;
    return send_call((struct server_call){.serve = serve_file,
                                          .done = done,
                                          .context = context,
                                          .job = job,
                                          .package = package,
                                          .path = xstrdup(path)},
                     package ? package->download_ms : 0);
}

static bool serve_report(struct server_call *call, struct reply *reply)
{
    struct sim_job *job = call->job;
    const char *verdict = json_member_string(call->report, "verdict");

    if (!holds_lease(job, call->leases.items[0])) {
        reply->kind = REPLY_LEASE_LOST;
        return true;
    }
    job->is_leased = false;
    job->is_finished = verdict || job->deliveries >= MAX_DELIVERIES;
    job->finished_at = clock_steady_ms();
    job->failures += !verdict;
    if (verdict)
        snprintf(job->verdict, sizeof job->verdict, "%s", verdict);
    else
        error_set(&job->failure, "%s", json_member_string(call->report, "failureReason"));
    json_member_number(call->report, "score", &job->score);
    return true;
}

struct call *fake_runner_report(struct session *session, struct lease lease, json_object *report,
                                reply_fn *done, void *context)
{
    struct server_call call = {.serve = serve_report,
                               .done = done,
                               .context = context,
                               .job = find_job(lease.job_id),
                               .report = json_object_get(report)};

    (void)session;
    string_list_add(&call.leases, lease.token);
    return send_call(call, 0);
}

struct call *fake_leases_send(struct session *session, enum lease_action action,
                              const struct lease *leases, size_t count, int64_t lease_ms,
                              leases_done_fn *done, void *context)
{
    struct server_call call = {.leases_done = done, .context = context, .lease_ms = lease_ms};

    (void)session;
    assert_int_equal(action, LEASES_RENEW);
    for (size_t i = 0; i < count; i++) {
        string_list_add(&call.leases, leases[i].job_id);
        string_list_add(&call.leases, leases[i].token);
    }
    return send_call(call, 0);
}

struct call *fake_runner_progress(struct session *session, struct lease lease, reply_fn *done,
                                  void *context)
{
    (void)session;
    (void)lease;
    return send_call((struct server_call){.done = done, .context = context}, 0);
}

struct call *fake_attachment_send(struct session *session, const struct lease *lease,
                                  const struct attachment *attachment, reply_fn *done,
                                  void *context)
{
    (void)attachment;
    return fake_runner_progress(session, *lease, done, context);
}

int64_t fake_session_last_success_ms(const struct session *session)
{
    (void)session;
    return last_success_ms;
}

/* The Server hands out only what the Runner has registered for. */
bool fake_session_may_claim(const struct session *session)
{
    struct string_list types = {0};

    (void)session;
    pool_list_types(sim.jobs.pool, &types);
    bool has_type = types.count > 0;
    string_list_clear(&types);
    return has_type;
}
