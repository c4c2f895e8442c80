/* Keeps what a job's record holds for a later delivery, and answers within a millisecond. */
#include "tests/unit/simulation/simulation.h"

FAKE(records_end);
FAKE(records_load);
FAKE(records_save);
FAKE(redis_is_open);

struct kept_record {
    struct staged staged;
};

struct redis_call {
    struct kept_record *record;
    save_done_fn *saved;
    load_done_fn *loaded;
    void *context;
};

static struct kept_record records[SIM_MAX_JOBS];

void fake_redis_clear(void)
{
    for (size_t i = 0; i < SIM_MAX_JOBS; i++)
        staged_clear(&records[i].staged);
    memset(records, 0, sizeof records);
}

bool fake_redis_is_open(const struct redis *redis)
{
    (void)redis;
    return !sim.redis_is_down;
}

static void answer(void *context)
{
    const struct redis_call *call = context;
    const struct kept_record *kept = call->record;
    struct job_record record = {.staged = kept->staged.report ? &kept->staged : NULL};

    if (call->saved)
        call->saved(call->context, SAVE_DONE, 1);
    else
        call->loaded(call->context, &record);
}

static struct call *answer_soon(struct redis_call wanted)
{
    struct redis_call *call = xcalloc(1, sizeof *call);

    assert_false(sim.redis_is_down);
    *call = wanted;
    return fake_loop_defer(1, answer, free, call);
}

static struct kept_record *find_record(const char *job_id)
{
    return &records[strtol(job_id, NULL, 10)];
}

struct call *fake_records_save(struct redis *redis, const struct job_record *record,
                               enum save_mode mode, save_done_fn *done, void *context)
{
    struct kept_record *kept = find_record(record->summary.id);

    (void)redis;
    (void)mode;
    if (record->staged)
        staged_copy(&kept->staged, record->staged);
    return answer_soon((struct redis_call){.record = kept, .saved = done, .context = context});
}

struct call *fake_records_end(struct redis *redis, const struct job_summary *summary,
                              const char *history, enum leftover leftover, save_done_fn *done,
                              void *context)
{
    struct kept_record *kept = find_record(summary->id);

    (void)redis;
    (void)history;
    if (leftover != KEEP_RESULT)
        staged_clear(&kept->staged);
    return answer_soon((struct redis_call){.record = kept, .saved = done, .context = context});
}

struct call *fake_records_load(struct redis *redis, const char *job_id, load_done_fn *done,
                               void *context)
{
    (void)redis;
    return answer_soon(
        (struct redis_call){.record = find_record(job_id), .loaded = done, .context = context});
}
