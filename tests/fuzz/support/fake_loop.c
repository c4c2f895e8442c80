#include "tests/fuzz/support/fake_loop.h"

#include <sodium.h>
#include <sys/param.h>
#include <utlist.h>

#include "protocol/base/clock.h"
#include "protocol/base/worker.h"
#include "tests/fuzz/support/fuzz.h"

#define MAX_TURNS 10000
#define START_MS (1700000000 * SECOND_MS)

FAKE(clock_steady_ms);
FAKE(clock_wall_ms);
FAKE(loop_free);
FAKE(loop_new);
FAKE(loop_run);
FAKE(loop_stop);
FAKE(randombytes_buf);
FAKE(timer_free);
FAKE(timer_new);
FAKE(timer_set);
FAKE(worker_remove_tree);
FAKE(worker_run);

struct timer {
    timer_fn *fire;
    void *context;
    bool is_set;
    int64_t due_ms;
    struct timer *next;
};

struct deferred {
    struct call call;
    struct timer *timer;
    timer_fn *work, *release;
    void *context;
};

struct fake_chore {
    const struct work_type *type;
    void *payload;
    work_done_fn *done;
    void *context;
};

static struct timer *timers;
static int64_t now_ms;
static bool is_stopped;

void fake_loop_reset(void)
{
    assert(!timers);
    now_ms = START_MS;
}

void fake_loop_run_until(const bool *is_over)
{
    for (int turn = 0; !*is_over; turn++) {
        struct timer *first = NULL;

        for (struct timer *timer = timers; timer; timer = timer->next)
            if (timer->is_set && (!first || timer->due_ms < first->due_ms))
                first = timer;
        assert(first && turn < MAX_TURNS);
        now_ms = first->due_ms;
        first->is_set = false;
        first->fire(first->context);
    }
}

int64_t fake_clock_steady_ms(void)
{
    return now_ms;
}

int64_t fake_clock_wall_ms(void)
{
    return now_ms;
}

void fake_randombytes_buf(void *const buf, const size_t size)
{
    memset(buf, 0, size);
}

struct loop *fake_loop_new(void)
{
    return xcalloc(1, sizeof(struct loop));
}

void fake_loop_run(struct loop *loop)
{
    (void)loop;
    is_stopped = false;
    fake_loop_run_until(&is_stopped);
}

void fake_loop_stop(struct loop *loop)
{
    (void)loop;
    is_stopped = true;
}

void fake_loop_free(struct loop *loop)
{
    free(loop);
}

struct timer *fake_timer_new(struct loop *loop, timer_fn *fire, void *context)
{
    struct timer *timer = xcalloc(1, sizeof *timer);

    (void)loop;
    *timer = (struct timer){.fire = fire, .context = context};
    LL_APPEND(timers, timer);
    return timer;
}

void fake_timer_set(struct timer *timer, int64_t delay_ms)
{
    timer->is_set = true;
    timer->due_ms = now_ms + MAX(delay_ms, 0);
}

void fake_timer_free(struct timer *timer)
{
    if (timer)
        LL_DELETE(timers, timer);
    free(timer);
}

static void deferred_free(struct call *call)
{
    struct deferred *deferred = (struct deferred *)call;

    deferred->release(deferred->context);
    fake_timer_free(deferred->timer);
    free(deferred);
}

static void deferred_run(void *context)
{
    struct deferred *deferred = context;

    deferred->work(deferred->context);
    deferred_free(&deferred->call);
}

struct call *fake_loop_defer(timer_fn *work, timer_fn *release, void *context)
{
    struct deferred *deferred = xcalloc(1, sizeof *deferred);

    *deferred = (struct deferred){
        {deferred_free}, fake_timer_new(NULL, deferred_run, deferred), work, release, context};
    fake_timer_set(deferred->timer, 0);
    return &deferred->call;
}

static void do_chore(void *context)
{
    struct fake_chore *fake = context;

    fake->type->work(fake->payload);
    if (fake->done)
        fake->done(fake->context, fake->payload);
}

static void release_chore(void *context)
{
    struct fake_chore *fake = context;

    fake->type->release(fake->payload);
    free(fake);
}

struct call *fake_worker_run(struct loop *loop, const struct work_type *type, void *payload,
                             work_done_fn *done, void *context)
{
    struct fake_chore *fake = xcalloc(1, sizeof *fake);

    (void)loop;
    *fake = (struct fake_chore){type, payload, done, context};
    return fake_loop_defer(do_chore, release_chore, fake);
}

/* The next input starts by emptying the folder. */
void fake_worker_remove_tree(struct loop *loop, const char *path)
{
    (void)loop;
    (void)path;
}
