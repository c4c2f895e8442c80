/* The Server's side of the Runner's contract. Every answer is held back for one round trip. */
#include <fcntl.h>
#include <string.h>

#include "protocol/base/clock.h"
#include "protocol/base/file.h"
#include "protocol/base/text.h"
#include "tests/bench/peer/peer.h"

#define ID_PREFIX "00000000-0000-4000-8000-" /* a job's number follows */

struct job {
    json_object *claim; /* shared with the rest of its batch */
    int64_t queued_us;
    int64_t expires_us; /* 0 unless it is held */
    int64_t took_us;
    bool has_attachment;
};

static struct {
    struct job *jobs;
    size_t queued, claimed;
    int64_t held, reported, accepted, lapsed;
    int64_t in_pool, most_in_pool; /* the cap leaves out the jobs that are being delivered */
    struct request long_poll;      /* a gateway has one open at most */
    struct timer *long_poll_end;
} server;

static struct job *find_job(const char *id)
{
    size_t number =
        id && strlen(id) > strlen(ID_PREFIX) ? strtoul(id + strlen(ID_PREFIX), NULL, 10) : SIZE_MAX;

    return number < server.claimed ? &server.jobs[number] : NULL;
}

static bool has_lapsed(const struct job *job)
{
    return job->expires_us && job->expires_us < now_us();
}

static void grant_lease(struct job *job, json_object *asked, json_object *answer)
{
    int64_t seconds = 0;

    json_member_int(asked, "leaseSeconds", &seconds);
    job->expires_us = now_us() + seconds * 1000000;
    json_set_string(answer, "leaseExpiresAt",
                    clock_format(clock_wall_ms() + seconds * SECOND_MS).text);
}

static void answer_claim(const struct request *request)
{
    if (server.claimed < server.queued) {
        char *id = xasprintf(ID_PREFIX "%012zu", server.claimed);
        struct job *job = &server.jobs[server.claimed++];

        json_set_string(job->claim, "jobId", id);
        json_set_string(job->claim, "submissionId", id);
        json_set_string(job->claim, "leaseToken", id);
        grant_lease(job, request->body, job->claim);
        reply_add_json(request, json_object_get(job->claim));
        server.held++;
        if (++server.in_pool > server.most_in_pool)
            server.most_in_pool = server.in_pool;
        free(id);
    }
    reply_send(request->http, request->peer->round_trip_ms);
}

static void end_long_poll(void *unused)
{
    (void)unused;
    if (!server.long_poll.http)
        return;
    answer_claim(&server.long_poll);
    json_object_put(server.long_poll.body);
    timer_free(server.long_poll_end);
    server.long_poll.http = NULL;
}

static void claim(const struct request *request)
{
    int64_t wait_seconds = 0;

    json_member_int(request->body, "waitSeconds", &wait_seconds);
    if (server.claimed < server.queued || !wait_seconds) {
        answer_claim(request);
        return;
    }
    end_long_poll(NULL);
    server.long_poll = *request;
    json_object_get(request->body);
    server.long_poll_end = timer_new(request->peer->loop, end_long_poll, NULL);
    timer_set(server.long_poll_end, wait_seconds * SECOND_MS);
}

static json_object *renew_all(json_object *asked)
{
    json_object *leases = json_member(asked, "jobs", json_type_array);
    json_object *answer = json_new_object(), *results = json_new_array();

    for (size_t i = 0; leases && i < json_object_array_length(leases); i++) {
        const char *id = json_member_string(json_object_array_get_idx(leases, i), "jobId");
        struct job *job = find_job(id);
        json_object *result = json_new_object();

        json_set_string(result, "jobId", id);
        if (job && job->expires_us) {
            server.lapsed += has_lapsed(job);
            grant_lease(job, asked, result);
        }
        json_append(results, result);
    }
    json_set(answer, "results", results);
    return answer;
}

static void take_attachment(struct job *job)
{
    if (job && !job->has_attachment) {
        job->has_attachment = true;
        server.in_pool--;
    }
}

static void take_report(struct job *job, json_object *report)
{
    server.reported++;
    server.accepted += text_equal(json_member_string(report, "verdict"), "Accepted");
    if (job && job->expires_us) {
        server.lapsed += has_lapsed(job);
        server.held--;
        job->expires_us = 0;
        job->took_us = now_us() - job->queued_us;
    }
}

static void add_file(const struct request *request, const char *id)
{
    char *path = xasprintf("%s/%s", request->peer->folder, basename(id));
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd >= 0)
        evbuffer_add_file(evhttp_request_get_output_buffer(request->http), fd, 0, file_size(path));
    free(path);
}

/* A call that is not listed gets 204. */
static const char *fixed_answer(const char *path)
{
    static const char *const answers[][2] = {
        {"auth/challenge", "{\"nonce\":\"bench\"}"},
        {"auth/token", "{\"token\":\"bench\"}"},
        {"register", "{\"state\":\"approved\"}"},
        {"files", "{\"id\":\"" ID_PREFIX "000000000000\"}"},
    };

    for (size_t i = 0; i < COUNT_OF(answers); i++)
        if (text_equal(path, answers[i][0]))
            return answers[i][1];
    return "";
}

void server_answer(const struct request *request)
{
    struct evbuffer *answer = evhttp_request_get_output_buffer(request->http);
    const char *path = request->path;

    if (text_equal(path, "jobs/claim")) {
        claim(request);
        return;
    }
    if (evhttp_request_get_command(request->http) == EVHTTP_REQ_GET) {
        add_file(request, path);
    } else if (text_equal(path, "jobs/leases") || text_equal(path, "jobs/releases")) {
        reply_add_json(request, renew_all(request->body));
    } else if (text_equal(basename(path), "report")) {
        take_report(find_job(strstr(path, ID_PREFIX)), request->body);
        evbuffer_add_printf(answer, "{\"state\":\"completed\"}");
    } else if (strstr(path, ID_PREFIX) && text_equal(basename(path), "files")) {
        take_attachment(find_job(strstr(path, ID_PREFIX)));
    } else {
        evbuffer_add_printf(answer, "%s", fixed_answer(path));
    }
    reply_send(request->http, request->peer->round_trip_ms);
}

void server_queue(const struct request *request)
{
    struct job job = {json_object_get(json_member(request->body, "claim", json_type_object)),
                      .queued_us = now_us()};
    int64_t count = 0;

    json_member_int(request->body, "count", &count);
    server.jobs = xreallocarray(server.jobs, server.queued + (size_t)count, sizeof job);
    while (count-- > 0)
        server.jobs[server.queued++] = job;
    end_long_poll(NULL);
    reply_send(request->http, 0);
}

void server_add_counts(json_object *counts)
{
    int64_t lapsed = server.lapsed;

    for (size_t i = 0; i < server.claimed; i++)
        lapsed += has_lapsed(&server.jobs[i]);
    json_set_int(counts, "held", server.held);
    json_set_int(counts, "most_in_pool", server.most_in_pool);
    json_set_int(counts, "reported", server.reported);
    json_set_int(counts, "accepted", server.accepted);
    json_set_int(counts, "lapsed", lapsed);
    json_set_int(counts, "long_polls", server.long_poll.http != NULL);
}

json_object *server_times_us(void)
{
    json_object *times = json_new_array();

    for (size_t i = 0; i < server.queued; i++)
        json_append(times, allocated(json_object_new_int64(server.jobs[i].took_us)));
    return times;
}
