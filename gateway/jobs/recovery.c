#include "gateway/jobs/recovery.h"

#include "gateway/jobs/life.h"

struct recovery {
    struct call call;
    struct jobs *jobs;
    struct call *listing;
    struct string_list ids;
    struct call **loads;
    size_t answered; /* Redis answers in order */
    size_t resumed;
    recovery_done_fn *done;
    void *context;
};

static void recovery_free(struct call *call)
{
    struct recovery *recovery = (struct recovery *)call;

    call_cancel(&recovery->listing);
    for (size_t i = 0; i < recovery->ids.count; i++)
        call_cancel(&recovery->loads[i]);
    string_list_clear(&recovery->ids);
    free(recovery->loads);
    free(recovery);
}

static void finish(struct recovery *recovery, bool complete)
{
    recovery->done(recovery->context, complete, recovery->resumed);
    recovery_free(&recovery->call);
}

static void on_loaded(void *context, const struct job_record *record)
{
    struct recovery *recovery = context;
    size_t index = recovery->answered++;

    recovery->loads[index] = NULL;
    bool is_ours = record && record->is_ours && !recovery->jobs->frozen;

    recovery->resumed += is_ours;
    if (is_ours && !life_resume(recovery->jobs, record))
        log_warning(
            "job %s cannot be read from Redis, so the Server will deliver it again once its "
            "lease has run out",
            recovery->ids.items[index]);
    if (!record || recovery->answered == recovery->ids.count)
        finish(recovery, record != NULL);
}

static void on_listed(void *context, const struct string_list *ids)
{
    struct recovery *recovery = context;

    recovery->listing = NULL;
    for (size_t i = 0; ids && i < ids->count; i++)
        if (!life_find_id(recovery->jobs, ids->items[i]))
            string_list_add(&recovery->ids, ids->items[i]);
    if (recovery->ids.count == 0) {
        finish(recovery, ids != NULL);
        return;
    }
    recovery->loads = xcalloc(recovery->ids.count, sizeof(struct call *));
    for (size_t i = 0; i < recovery->ids.count; i++)
        recovery->loads[i] =
            records_load(recovery->jobs->redis, recovery->ids.items[i], on_loaded, recovery);
}

struct call *recovery_start(struct jobs *jobs, struct adoption adoption, recovery_done_fn *done,
                            void *context)
{
    struct recovery *recovery = xcalloc(1, sizeof *recovery);

    *recovery =
        (struct recovery){.call = {recovery_free}, .jobs = jobs, .done = done, .context = context};
    recovery->listing = records_adopt(jobs->redis, adoption, on_listed, recovery);
    return &recovery->call;
}
