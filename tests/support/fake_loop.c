#include "tests/support/fake_loop.h"

#include <assert.h>
#include <sodium.h>
#include <string.h>
#include <sys/param.h>
#include <utlist.h>

#include "protocol/base/clock.h"
#include "protocol/base/file.h"
#include "protocol/base/worker.h"

#define MAX_TURNS 10000
#define START_MS (1700000000 * SECOND_MS)

FAKE(clock_steady_ms);
FAKE(clock_wall_ms);
FAKE(loop_free);
FAKE(loop_new);
FAKE(loop_run);
FAKE(loop_stop);
FAKE(randombytes_buf);
FAKE(randombytes_uniform);
FAKE(timer_ensure);
FAKE(timer_free);
FAKE(timer_is_set);
FAKE(timer_new);
FAKE(timer_set);
FAKE(timer_stop);
FAKE(worker_remove_tree);
FAKE(worker_run);
FAKE(worker_run_alone);

struct timer {
    timer_fn *fire;
    void *context;
    bool is_set;
    int64_t due_ms;
    struct timer *prev, *next;
};

struct deferred {
    struct call call;
    struct timer *timer;
    timer_fn *work, *release;
    void *context;
};

struct fake_work {
    const struct work_type *type;
    void *payload;
    work_done_fn *done;
    void *context;
};

static struct timer *due; /* those that are set, the earliest first */
static size_t timer_count;
static uint64_t random_state;
static int64_t now_ms;
static bool is_stopped;

void fake_loop_reset(uint64_t seed)
{
    assert(timer_count == 0);
    now_ms = START_MS;
    random_state = seed;
}

uint32_t fake_random(uint32_t bound)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(random_state >> 33) % bound;
}

static void fire_first(void)
{
    struct timer *first = due;

    now_ms = MAX(now_ms, first->due_ms);
    fake_timer_stop(first);
    first->fire(first->context);
}

void fake_loop_run_until(const bool *is_over)
{
    for (int turn = 0; !*is_over; turn++) {
        assert(due && turn < MAX_TURNS);
        fire_first();
    }
}

void fake_loop_run_for(int64_t ms)
{
    int64_t until = now_ms + ms;

    for (int turns = 0; due && due->due_ms <= until; fire_first()) {
        turns = due->due_ms > now_ms ? 0 : turns + 1;
        assert(turns < MAX_TURNS);
    }
    now_ms = until;
}

void fake_loop_freeze(int64_t ms)
{
    now_ms += ms;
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

uint32_t fake_randombytes_uniform(const uint32_t upper_bound)
{
    return fake_random(upper_bound);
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
    timer_count++;
    return timer;
}

void fake_timer_stop(struct timer *timer)
{
    if (timer->is_set)
        DL_DELETE(due, timer);
    timer->is_set = false;
}

void fake_timer_set(struct timer *timer, int64_t delay_ms)
{
    fake_timer_stop(timer);
    timer->is_set = true;
    timer->due_ms = now_ms + MAX(delay_ms, 0);

    struct timer *later = due;
    while (later && later->due_ms <= timer->due_ms)
        later = later->next;
    DL_PREPEND_ELEM(due, later, timer);
}

void fake_timer_ensure(struct timer *timer, int64_t delay_ms)
{
    if (!timer->is_set)
        fake_timer_set(timer, delay_ms);
}

bool fake_timer_is_set(const struct timer *timer)
{
    return timer->is_set;
}

void fake_timer_free(struct timer *timer)
{
    if (!timer)
        return;
    fake_timer_stop(timer);
    timer_count--;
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

struct call *fake_loop_defer(int64_t delay_ms, timer_fn *work, timer_fn *release, void *context)
{
    struct deferred *deferred = xcalloc(1, sizeof *deferred);

    *deferred = (struct deferred){
        {deferred_free}, fake_timer_new(NULL, deferred_run, deferred), work, release, context};
    fake_timer_set(deferred->timer, delay_ms);
    return &deferred->call;
}

static void do_work(void *context)
{
    struct fake_work *fake = context;

    fake->type->work(fake->payload);
    if (fake->done)
        fake->done(fake->context, fake->payload);
}

static void release_work(void *context)
{
    struct fake_work *fake = context;

    fake->type->release(fake->payload);
    free(fake);
}

struct call *fake_worker_run(struct loop *loop, const struct work_type *type, void *payload,
                             work_done_fn *done, void *context)
{
    struct fake_work *fake = xcalloc(1, sizeof *fake);

    (void)loop;
    *fake = (struct fake_work){type, payload, done, context};
    return fake_loop_defer(0, do_work, release_work, fake);
}

struct call *fake_worker_run_alone(struct loop *loop, const struct work_type *type, void *payload,
                                   work_done_fn *done, void *context)
{
    return fake_worker_run(loop, type, payload, done, context);
}

void fake_worker_remove_tree(struct loop *loop, const char *path)
{
    struct error error;

    (void)loop;
    file_remove_tree(path, &error);
}
