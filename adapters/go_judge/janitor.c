#include "adapters/go_judge/janitor.h"

#include <inttypes.h>
#include <limits.h>
#include <sodium.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#include <utlist.h>

#include "adapters/go_judge/sweep.h"
#include "protocol/base/log.h"
#include "protocol/base/timer.h"

#define NAME_PREFIX "aj-gateway-"
#define TAG_BYTES 8

#define SETTLE_MS 300 /* the judge names the output of a cancelled run only once it is killed */
#define INTERVAL_MS (5 * MINUTE_MS)
#define LAST_SWEEP_MS (3 * SECOND_MS)
#define EXPIRY_MARGIN_MS (30 * MINUTE_MS)

struct tag {
    char text[2 * TAG_BYTES + 1];
};

struct loan {
    char *name;
    struct loan *prev, *next;
};

struct janitor {
    const struct go_judge *service;
    char *own_prefix;
    struct loan *loans;

    struct loop *loop;
    struct timer *timer;
    struct call *sweep;
    int64_t due_ms; /* when the sweep that was last asked for may begin; 0 once it has */
    bool owed;      /* from the asking until a sweep has been tried */
};

static struct tag tag_of(const uint8_t *bytes)
{
    struct tag tag;

    sodium_bin2hex(tag.text, sizeof tag.text, bytes, TAG_BYTES);
    return tag;
}

/* Replicas share the secret, but no two processes on one host share a work folder. */
static struct tag owner_tag(const struct judge_setup *setup)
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

static struct loan *find_loan(const struct janitor *janitor, const char *name)
{
    struct loan *loan = janitor->loans;

    while (loan && strcmp(loan->name, name) != 0)
        loan = loan->next;
    return loan;
}

static bool has_expired(const char *name, int64_t judge_ms)
{
    char *end;
    int64_t expiry_seconds = strtoll(strrchr(name, '-') + 1, &end, 10);

    return !*end && expiry_seconds > 0 && expiry_seconds < judge_ms / SECOND_MS;
}

static int64_t judge_clock_ms(const struct janitor *janitor)
{
    return clock_wall_ms() + janitor->service->clock_lead_ms;
}

static bool is_litter(void *context, const char *name)
{
    const struct janitor *janitor = context;

    if (strstr(name, janitor->own_prefix) == name)
        return !find_loan(janitor, name);
    return strstr(name, NAME_PREFIX) == name && has_expired(name, judge_clock_ms(janitor));
}

static void on_swept(void *context, enum outcome outcome, const char *why)
{
    struct janitor *janitor = context;
    const struct judge_setup *setup = janitor->service->setup;

    janitor->sweep = NULL;
    janitor->owed = janitor->due_ms != 0;
    if (outcome != OUTCOME_DONE)
        log_warning("backend %s: files may be left on the judge: %s", setup->name, why);

    if (janitor->loop != setup->loop)
        loop_stop(janitor->loop);
    else
        timer_set(janitor->timer, janitor->due_ms ? SETTLE_MS : INTERVAL_MS);
}

static void begin_sweep(void *context)
{
    struct janitor *janitor = context;

    if (janitor->due_ms <= clock_steady_ms())
        janitor->due_ms = 0; /* else a later wish needs another sweep */
    janitor->sweep =
        sweep_start(janitor->loop, &janitor->service->endpoint, is_litter, on_swept, janitor);
}

void janitor_sweep_soon(struct janitor *janitor)
{
    bool is_idle = !janitor->sweep && !janitor->due_ms;

    janitor->due_ms = clock_steady_ms() + SETTLE_MS;
    janitor->owed = true;
    if (is_idle)
        timer_set(janitor->timer, SETTLE_MS);
}

const char *janitor_lend_name(struct janitor *janitor, int64_t duration_ms)
{
    struct loan *loan = xcalloc(1, sizeof *loan);
    int64_t expiry_ms = judge_clock_ms(janitor) + duration_ms + EXPIRY_MARGIN_MS;
    uint8_t call[TAG_BYTES];

    randombytes_buf(call, sizeof call);
    loan->name =
        xasprintf("%s%s-%" PRId64, janitor->own_prefix, tag_of(call).text, expiry_ms / SECOND_MS);
    DL_APPEND(janitor->loans, loan);
    return loan->name;
}

void janitor_return_name(struct janitor *janitor, const char *name)
{
    struct loan *loan = find_loan(janitor, name);

    DL_DELETE(janitor->loans, loan);
    free(loan->name);
    free(loan);
}

struct janitor *janitor_new(const struct go_judge *service)
{
    struct janitor *janitor = xcalloc(1, sizeof *janitor);

    janitor->service = service;
    janitor->own_prefix = xasprintf(NAME_PREFIX "%s-", owner_tag(service->setup).text);
    janitor->loop = service->setup->loop;
    janitor->timer = timer_new(janitor->loop, begin_sweep, janitor);
    return janitor;
}

static void give_up(void *context)
{
    struct janitor *janitor = context;

    call_cancel(&janitor->sweep);
    on_swept(janitor, OUTCOME_FAILED, "it did not answer in time");
}

/* On a loop of its own, since the gateway's is being taken apart. */
static void sweep_and_wait(struct janitor *janitor)
{
    janitor->loop = loop_new();
    struct timer *start = timer_new(janitor->loop, begin_sweep, janitor);
    struct timer *deadline = timer_new(janitor->loop, give_up, janitor);

    timer_set(start, MAX(janitor->due_ms - clock_steady_ms(), 0));
    timer_set(deadline, LAST_SWEEP_MS);
    loop_run(janitor->loop);
    call_cancel(&janitor->sweep);
    timer_free(deadline);
    timer_free(start);
    loop_free(janitor->loop);
}

void janitor_free(struct janitor *janitor)
{
    call_cancel(&janitor->sweep);
    timer_free(janitor->timer);
    if (janitor->owed)
        sweep_and_wait(janitor);
    free(janitor->own_prefix);
    free(janitor);
}
