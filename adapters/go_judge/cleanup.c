#include "adapters/go_judge/cleanup.h"

#include <inttypes.h>
#include <limits.h>
#include <sodium.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#include <utlist.h>

#include "adapters/go_judge/api.h"
#include "adapters/shared/judge_call.h"
#include "protocol/base/http.h"
#include "protocol/base/log.h"
#include "protocol/base/timer.h"

typedef bool is_stale_fn(void *context, const char *name);

/* One pass over the judge's files. */
struct go_judge_sweep {
    struct judge_call base;
    struct endpoint endpoint; /* a copy of the backend's, on the sweep's loop */
    struct string_list stale; /* ids */
    size_t deleted;
    is_stale_fn *is_stale;
    void *context;
};

static void sweep_clear(void *context)
{
    string_list_clear(&((struct go_judge_sweep *)context)->stale);
}

static void fail_sweep(struct go_judge_sweep *sweep, const struct http_answer *answer)
{
    struct error error;

    endpoint_refusal(&sweep->endpoint, answer, &error);
    judge_call_end(&sweep->base, OUTCOME_FAILED, error.text);
}

static http_done_fn on_deleted;

static void delete_next(struct go_judge_sweep *sweep)
{
    if (sweep->deleted == sweep->stale.count) {
        judge_call_end(&sweep->base, OUTCOME_DONE, NULL);
        return;
    }
    sweep->base.step =
        go_judge_send_file(&sweep->endpoint, sweep->stale.items[sweep->deleted++],
                           (struct http_request){.method = "DELETE"}, on_deleted, sweep);
}

static void on_deleted(void *context, const struct http_answer *answer)
{
    struct go_judge_sweep *sweep = context;

    sweep->base.step = NULL;
    if (http_answered(answer, 200) || http_answered(answer, 404))
        delete_next(sweep);
    else
        fail_sweep(sweep, answer);
}

static void on_listed(void *context, const struct http_answer *answer)
{
    struct go_judge_sweep *sweep = context;
    json_object *names = go_judge_parse(answer, json_type_object);
    struct json_object_iter file;

    sweep->base.step = NULL;
    if (!names) {
        fail_sweep(sweep, answer);
        return;
    }
    json_object_object_foreachC(names, file)
    {
        const char *name = json_member_string(names, file.key);

        if (name && go_judge_is_file_id(file.key) && sweep->is_stale(sweep->context, name))
            string_list_add(&sweep->stale, file.key);
    }
    json_object_put(names);
    delete_next(sweep);
}

static struct call *sweep_start(struct loop *loop, const struct endpoint *endpoint,
                                is_stale_fn *is_stale, outcome_fn *done, void *context)
{
    struct go_judge_sweep *sweep = judge_call_new(sizeof *sweep, NULL, loop, done, context);

    sweep->base.clear = sweep_clear;
    sweep->endpoint = *endpoint;
    sweep->endpoint.loop = loop;
    sweep->is_stale = is_stale;
    sweep->context = context;
    sweep->base.step = go_judge_send_file(&sweep->endpoint, NULL,
                                          (struct http_request){.method = "GET"}, on_listed, sweep);
    return &sweep->base.call;
}

#define NAME_PREFIX "aj-gateway-"
#define TAG_BYTES 8

#define SETTLE_MS 300 /* the judge names the output of a cancelled run only once it is killed */
#define INTERVAL_MS (5 * MINUTE_MS)
#define LAST_SWEEP_MS (3 * SECOND_MS)
#define EXPIRY_MARGIN_MS (30 * MINUTE_MS)

struct go_judge_tag {
    char text[2 * TAG_BYTES + 1];
};

struct go_judge_reservation {
    char *name;
    struct go_judge_reservation *prev, *next;
};

struct go_judge_cleanup {
    struct go_judge *service;
    char *own_prefix;

    struct loop *loop;
    struct timer *timer;
    struct call *sweep;
    int64_t due_ms; /* when the sweep that was last asked for may begin; 0 once it has */
};

/* Those of all backends: after a reload, the old and the new one of a name have the same owner. */
static struct go_judge_reservation *reservations;

static struct go_judge_tag tag_of(const uint8_t *bytes)
{
    struct go_judge_tag tag;

    sodium_bin2hex(tag.text, sizeof tag.text, bytes, TAG_BYTES);
    return tag;
}

/* Replicas share the secret, but no two processes on one host share a work folder. */
static struct go_judge_tag owner_tag(const struct judge_setup *setup)
{
    char host[HOST_NAME_MAX + 1] = "";
    uint8_t digest[crypto_generichash_BYTES];

    gethostname(host, sizeof host - 1);
    char *owner = xasprintf("%s\n%s\n%s", host, setup->work_folder, setup->name);
    crypto_generichash(digest, sizeof digest, (const uint8_t *)owner, strlen(owner), setup->secret,
                       sizeof setup->secret);
    free(owner);
    return tag_of(digest);
}

static struct go_judge_reservation *find_reservation(const char *name)
{
    struct go_judge_reservation *reservation = reservations;

    while (reservation && strcmp(reservation->name, name) != 0)
        reservation = reservation->next;
    return reservation;
}

static bool has_expired(const char *name, int64_t judge_ms)
{
    char *end;
    int64_t expiry_seconds = strtoll(strrchr(name, '-') + 1, &end, 10);

    return !*end && expiry_seconds > 0 && expiry_seconds < judge_ms / SECOND_MS;
}

static int64_t judge_clock_ms(const struct go_judge_cleanup *cleanup)
{
    return clock_wall_ms() + cleanup->service->clock_lead_ms;
}

static bool is_stale(void *context, const char *name)
{
    const struct go_judge_cleanup *cleanup = context;

    if (strstr(name, cleanup->own_prefix) == name)
        return !find_reservation(name);
    return strstr(name, NAME_PREFIX) == name && has_expired(name, judge_clock_ms(cleanup));
}

static void on_swept(void *context, enum outcome outcome, const char *why)
{
    struct go_judge_cleanup *cleanup = context;
    const struct judge_setup *setup = cleanup->service->setup;

    cleanup->sweep = NULL;
    cleanup->service->judge.is_cleaning_up = cleanup->due_ms != 0;
    if (outcome != OUTCOME_DONE)
        log_warning("backend %s: files may be left on the judge: %s", setup->name, why);

    if (cleanup->loop != setup->loop) {
        loop_stop(cleanup->loop);
        return;
    }
    timer_set(cleanup->timer, cleanup->due_ms ? SETTLE_MS : INTERVAL_MS);
    if (setup->changed)
        setup->changed(setup->context);
}

static void begin_sweep(void *context)
{
    struct go_judge_cleanup *cleanup = context;

    if (cleanup->due_ms <= clock_steady_ms())
        cleanup->due_ms = 0; /* else a later request needs another sweep */
    cleanup->sweep =
        sweep_start(cleanup->loop, &cleanup->service->endpoint, is_stale, on_swept, cleanup);
}

void cleanup_sweep_soon(struct go_judge_cleanup *cleanup)
{
    bool is_idle = !cleanup->sweep && !cleanup->due_ms;

    cleanup->due_ms = clock_steady_ms() + SETTLE_MS;
    cleanup->service->judge.is_cleaning_up = true;
    if (is_idle)
        timer_set(cleanup->timer, SETTLE_MS);
}

const char *cleanup_reserve_name(struct go_judge_cleanup *cleanup, int64_t duration_ms)
{
    struct go_judge_reservation *reservation = xcalloc(1, sizeof *reservation);
    int64_t expiry_ms = judge_clock_ms(cleanup) + duration_ms + EXPIRY_MARGIN_MS;
    uint8_t call[TAG_BYTES];

    randombytes_buf(call, sizeof call);
    reservation->name =
        xasprintf("%s%s-%" PRId64, cleanup->own_prefix, tag_of(call).text, expiry_ms / SECOND_MS);
    DL_APPEND(reservations, reservation);
    return reservation->name;
}

void cleanup_release_name(const char *name)
{
    struct go_judge_reservation *reservation = find_reservation(name);

    DL_DELETE(reservations, reservation);
    free(reservation->name);
    free(reservation);
}

struct go_judge_cleanup *cleanup_new(struct go_judge *service)
{
    struct go_judge_cleanup *cleanup = xcalloc(1, sizeof *cleanup);

    cleanup->service = service;
    cleanup->own_prefix = xasprintf(NAME_PREFIX "%s-", owner_tag(service->setup).text);
    cleanup->loop = service->setup->loop;
    cleanup->timer = timer_new(cleanup->loop, begin_sweep, cleanup);
    return cleanup;
}

static void on_last_sweep_overdue(void *context)
{
    struct go_judge_cleanup *cleanup = context;

    call_cancel(&cleanup->sweep);
    on_swept(cleanup, OUTCOME_FAILED, "it did not answer in time");
}

/* On a loop of its own, since the gateway's has ended. */
static void sweep_and_wait(struct go_judge_cleanup *cleanup)
{
    cleanup->loop = loop_new();
    struct timer *start = timer_new(cleanup->loop, begin_sweep, cleanup);
    struct timer *deadline = timer_new(cleanup->loop, on_last_sweep_overdue, cleanup);

    timer_set(start, MAX(cleanup->due_ms - clock_steady_ms(), 0));
    timer_set(deadline, LAST_SWEEP_MS);
    loop_run(cleanup->loop);
    call_cancel(&cleanup->sweep);
    timer_free(deadline);
    timer_free(start);
    loop_free(cleanup->loop);
}

void cleanup_free(struct go_judge_cleanup *cleanup)
{
    call_cancel(&cleanup->sweep);
    timer_free(cleanup->timer);
    if (cleanup->service->judge.is_cleaning_up)
        sweep_and_wait(cleanup);
    free(cleanup->own_prefix);
    free(cleanup);
}
