#include "gateway/pool/slot.h"

#include <inttypes.h>
#include <utlist.h>

void slot_free(struct slot *slot)
{
    if (!slot)
        return;
    struct member *member = slot->member;
    const struct arbiter *arbiter = member->setup->arbiter;

    if ((slot->granted || slot->asking) && !slot->outlasts_attempt)
        arbiter->free_slot(arbiter, &slot->request);
    call_cancel(&slot->asking);
    timer_free(slot->pause);
    DL_DELETE(member->slots, slot);
    member->busy--;
    member->starting -= !slot->granted;
    free((char *)slot->request.holder);
    free(slot);
    member_changed(member, false);
}

static void cancel(struct call *call)
{
    slot_free((struct slot *)call);
}

static void on_decision(void *context, const struct decision *decision)
{
    struct slot *slot = context;
    struct member *member = slot->member;
    const struct arbiter *arbiter = member->setup->arbiter;

    slot->asking = NULL;
    if (decision->granted) {
        slot->granted = true;
        member->starting--;
        member_changed(member, false);
        slot->done(slot->context, slot);
        return;
    }
    /* It may have been counted among those held while the answer was on its way. */
    if (!slot->outlasts_attempt)
        arbiter->free_slot(arbiter, &slot->request);
    if (slot->pause) {
        timer_set(slot->pause, decision->wait_ms);
    } else {
        timer_ensure(member->rest, decision->wait_ms);
        slot->done(slot->context, NULL);
        slot_free(slot);
    }
}

static void ask(void *context)
{
    struct slot *slot = context;
    const struct arbiter *arbiter = slot->member->setup->arbiter;

    slot->asking = arbiter->take_slot(arbiter, &slot->request, on_decision, slot);
}

static struct slot *slot_new(struct member *member, const char *job_id, bool is_due, slot_fn *done,
                             void *context)
{
    static uint64_t serial;
    struct slot *slot = xcalloc(1, sizeof *slot);

    *slot = (struct slot){.call = {cancel},
                          .member = member,
                          .request = {.backend = member->judge_setup.name,
                                      .slots = member->config->slots,
                                      .job_id = job_id,
                                      .is_due = is_due},
                          .outlasts_attempt = is_due,
                          .done = done,
                          .context = context};
    if (!job_id || !member_stores_submissions(member))
        slot->request.holder = xasprintf("%s/%" PRIu64, job_id ? job_id : "probe", ++serial);
    DL_APPEND(member->slots, slot);
    member->busy++;
    member->starting++;
    ask(slot);
    return slot;
}

struct call *slot_ask(struct member *member, const char *job_id, bool is_due, slot_fn *done,
                      void *context)
{
    return &slot_new(member, job_id, is_due, done, context)->call;
}

struct call *slot_await(struct member *member, slot_fn *done, void *context)
{
    struct slot *slot = slot_new(member, NULL, false, done, context);

    slot->pause = timer_new(member->setup->loop, ask, slot);
    return &slot->call;
}
