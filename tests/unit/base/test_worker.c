#include "tests/unit/unit.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <unistd.h>

#include "protocol/base/worker.h"

#define ITEM_COUNT 40

struct tally {
    struct loop *loop;
    atomic_int alive; /* started, and not yet released */
    atomic_bool overlapped;
    int ended;
};

struct lone_work {
    struct tally *tally;
    bool has_started;
};

static void start_work(void *payload)
{
    struct lone_work *work = payload;

    work->has_started = true;
    if (++work->tally->alive > 1)
        work->tally->overlapped = true;
    usleep(1000); /* time for another thread to start, if it may */
}

static void release_work(void *payload)
{
    struct lone_work *work = payload;

    work->tally->alive -= work->has_started;
    free(work);
}

static void on_work_ended(void *context, void *payload)
{
    struct tally *tally = context;

    (void)payload;
    if (++tally->ended == ITEM_COUNT / 2)
        loop_stop(tally->loop);
}

/* Every other item is cancelled, which must not stop the queue. */
static void lone_work_never_overlaps(void **state)
{
    static const struct work_type type = {start_work, release_work};
    struct tally tally = {.loop = loop_new()};

    (void)state;
    for (int i = 0; i < ITEM_COUNT; i++) {
        struct lone_work *work = xcalloc(1, sizeof *work);

        work->tally = &tally;
        struct call *call = worker_run_alone(tally.loop, &type, work, on_work_ended, &tally);
        if (i % 2)
            call_cancel(&call);
    }
    loop_run(tally.loop);
    loop_free(tally.loop);
    assert_false(tally.overlapped);
    assert_int_equal(tally.ended, ITEM_COUNT / 2);
    assert_int_equal(tally.alive, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(lone_work_never_overlaps)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
