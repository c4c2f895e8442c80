/* A slot is counted here at once, and the arbiter is then asked for it, since gateways share them.
 *
 * When something goes wrong:
 * - If the arbiter refuses, a job's slot is given up and all pause briefly. A probe's asks again.
 * - A slot whose submission the judge may still have is not given back to the arbiter. */
#include "gateway/pool/slots.h"

#include <assert.h>
#include <inttypes.h>
#include <utlist.h>

#include "protocol/base/timer.h"

struct slot {
    struct call call;
    struct slots *slots;
    struct slot_request request;
    enum slot_kind kind;
    enum slot_stage stage;
    bool is_granted;
    bool is_stored;

    struct call *asking;
    struct timer *ask_again; /* only for a probe */
    slot_fn *done;
    void *context;
    struct slot *prev, *next;
};

struct slots {
    const struct backend_context *context;
    struct slot *list;
    int64_t busy;
    int64_t in_stage[SLOT_STAGE_COUNT];
    int64_t of_kind[SLOT_KIND_COUNT];
    struct timer *pause;
    bool is_in_line;
    int64_t reserved_at; /* 0 unless they are */
    struct timer *between_reservations;
};

static void on_pause_ended(void *context)
{
    const struct backend_context *backend = ((struct slots *)context)->context;

    backend->changed(backend->owner, backend->judge->quiet_until != 0);
}

struct slots *slots_new(const struct backend_context *context)
{
    struct slots *slots = xcalloc(1, sizeof *slots);

    slots->context = context;
    slots->pause = timer_new(context->loop, on_pause_ended, slots);
    slots->between_reservations = timer_new(context->loop, on_pause_ended, slots);
    return slots;
}

void slots_free(struct slots *slots)
{
    assert(!slots->list);
    timer_free(slots->pause);
    timer_free(slots->between_reservations);
    free(slots);
}

int64_t slots_busy(const struct slots *slots)
{
    return slots->busy;
}

int64_t slots_in_stage(const struct slots *slots, enum slot_stage stage)
{
    return slots->in_stage[stage];
}

int64_t slots_of_kind(const struct slots *slots, enum slot_kind kind)
{
    return slots->of_kind[kind];
}

bool slots_can_be_reserved(const struct slots *slots)
{
    return !slots->reserved_at && !timer_is_set(slots->between_reservations);
}

bool slots_are_reserved(const struct slots *slots)
{
    return slots->reserved_at != 0;
}

void slots_reserve(struct slots *slots)
{
    slots->reserved_at = clock_steady_ms();
}

void slots_end_reservation(struct slots *slots)
{
    timer_set(slots->between_reservations, clock_steady_ms() - slots->reserved_at);
    slots->reserved_at = 0;
    context_load_changed(slots->context);
}

void slots_pause(struct slots *slots, int64_t ms)
{
    timer_ensure(slots->pause, ms);
}

bool slots_are_paused(const struct slots *slots)
{
    return timer_is_set(slots->pause);
}

bool slots_are_awaited(const struct slots *slots)
{
    return slots->is_in_line;
}

void slots_stop_awaiting(struct slots *slots)
{
    const struct backend_context *backend = slots->context;

    if (slots->is_in_line)
        backend->arbiter->leave_line(backend->arbiter, backend->name);
    slots->is_in_line = false;
}

void slots_heed_quiet(struct slots *slots)
{
    int64_t quiet_ms = judge_quiet_ms(slots->context->judge);

    if (quiet_ms) {
        timer_set(slots->pause, quiet_ms + 1);
        context_health_changed(slots->context);
    }
}

void slots_list(const struct slots *slots, const struct slot_request ***list, size_t *count)
{
    const struct slot *slot;

    *list = xreallocarray(*list, *count + (size_t)slots->busy + 1, sizeof(struct slot_request *));
    DL_FOREACH (slots->list, slot)
        if (slot->is_granted || slot->asking)
            (*list)[(*count)++] = &slot->request;
}

enum slot_kind slot_kind(const struct slot *slot)
{
    return slot->kind;
}

void slot_advance(struct slot *slot, enum slot_stage stage)
{
    if (stage <= slot->stage)
        return;
    slot->slots->in_stage[slot->stage]--;
    slot->stage = stage;
    slot->slots->in_stage[slot->stage]++;
    context_load_changed(slot->slots->context);
}

void slot_set_stored(struct slot *slot, bool is_stored)
{
    slot->is_stored = is_stored;
}

static void give_back(const struct slot *slot)
{
    const struct arbiter *arbiter = slot->slots->context->arbiter;

    if (!slot->is_stored)
        arbiter->free_slot(arbiter, &slot->request);
}

void slot_free(struct slot *slot)
{
    if (!slot)
        return;
    struct slots *slots = slot->slots;

    if (slot->is_granted || slot->asking)
        give_back(slot);
    call_cancel(&slot->asking);
    timer_free(slot->ask_again);
    DL_DELETE(slots->list, slot);
    slots->busy--;
    slots->context->cap->busy -= slot->request.is_capped;
    slots->of_kind[slot->kind]--;
    slots->in_stage[slot->stage]--;
    free((char *)slot->request.holder);
    free(slot);
    context_load_changed(slots->context);
}

static void cancel_slot(struct call *call)
{
    slot_free((struct slot *)call);
}

static void on_slot_decided(void *context, const struct decision *decision)
{
    struct slot *slot = context;

    slot->asking = NULL;
    if (slot->request.job_id && slot->kind != SLOT_SPARE)
        slot->slots->is_in_line = !decision->granted;
    if (decision->granted) {
        slot->is_granted = true;
        context_load_changed(slot->slots->context);
        slot->done(slot->context, slot);
        return;
    }
    give_back(slot); /* it may have been counted as held while the answer was on its way */
    if (slot->ask_again) {
        timer_set(slot->ask_again, decision->wait_ms);
    } else {
        slots_pause(slot->slots, decision->wait_ms);
        slot->done(slot->context, NULL);
        slot_free(slot);
    }
}

static void ask_arbiter(void *context)
{
    struct slot *slot = context;
    const struct arbiter *arbiter = slot->slots->context->arbiter;

    slot->asking = arbiter->take_slot(arbiter, &slot->request, on_slot_decided, slot);
}

struct call *slot_ask(struct slots *slots, const char *job_id, enum slot_kind kind, slot_fn *done,
                      void *context)
{
    static uint64_t serial;
    const struct backend_context *backend = slots->context;
    struct slot *slot = xcalloc(1, sizeof *slot);

    *slot = (struct slot){.call = {cancel_slot},
                          .slots = slots,
                          .request = {.backend = backend->name,
                                      .slots = backend->config->slots,
                                      .job_id = job_id,
                                      .is_due = kind == SLOT_DUE,
                                      .is_alone = kind == SLOT_ALONE,
                                      .is_spare = kind == SLOT_SPARE,
                                      .is_capped = !backend->config->shadow},
                          .kind = kind,
                          .is_stored = kind == SLOT_DUE,
                          .done = done,
                          .context = context};
    if (!job_id || !judge_stores_submissions(backend->judge))
        slot->request.holder = xasprintf("%s/%" PRIu64, job_id ? job_id : "probe", ++serial);
    DL_APPEND(slots->list, slot);
    slots->busy++;
    backend->cap->busy += slot->request.is_capped;
    slots->of_kind[kind]++;
    slots->in_stage[SLOT_STARTING]++;
    ask_arbiter(slot);
    return &slot->call;
}

struct call *slot_await(struct slots *slots, slot_fn *done, void *context)
{
    struct slot *slot = (struct slot *)slot_ask(slots, NULL, SLOT_ORDINARY, done, context);

    slot->ask_again = timer_new(slots->context->loop, ask_arbiter, slot);
    return &slot->call;
}
