#include "adapters/shared/judge_call.h"

static void call_free(struct call *handle)
{
    struct judge_call *call = (struct judge_call *)handle;

    call_cancel(&call->step);
    timer_free(call->start);
    if (call->clear)
        call->clear(call);
    free(call);
}

void *judge_call_new(size_t size, struct judge *judge, struct loop *loop, outcome_fn *done,
                     void *context)
{
    struct judge_call *call = xcalloc(1, size);

    *call = (struct judge_call){
        .call = {call_free}, .judge = judge, .loop = loop, .done = done, .context = context};
    return call;
}

void judge_call_begin(struct judge_call *call, timer_fn *begin)
{
    call->start = timer_new(call->loop, begin, call);
    timer_set(call->start, 0);
}

static void on_request_ended(void *context, const struct http_answer *answer)
{
    struct judge_call *call = context;

    call->step = NULL;
    call->on_answer(call, answer);
}

void judge_call_send(struct judge_call *call, const struct endpoint *endpoint, const char *path,
                     struct http_request request, http_done_fn *on_answer)
{
    call->on_answer = on_answer;
    call->step = endpoint_send(endpoint, path, request, on_request_ended, call);
}

void judge_call_end(struct judge_call *call, enum outcome outcome, const char *why)
{
    outcome_fn *done = call->done;
    void *context = call->context;
    char *kept = xstrdup(outcome == OUTCOME_DONE ? NULL : why);

    call_free(&call->call);
    done(context, outcome, kept);
    free(kept);
}

struct ended_call {
    struct judge_call base;
    enum outcome outcome;
    char *why;
};

static void ended_call_clear(void *context)
{
    free(((struct ended_call *)context)->why);
}

static void on_loop_turned(void *context)
{
    struct ended_call *call = context;

    judge_call_end(&call->base, call->outcome, call->why);
}

struct call *judge_call_ended(struct loop *loop, enum outcome outcome, const char *why,
                              outcome_fn *done, void *context)
{
    struct ended_call *call = judge_call_new(sizeof *call, NULL, loop, done, context);

    call->base.clear = ended_call_clear;
    call->outcome = outcome;
    call->why = xstrdup(why);
    judge_call_begin(&call->base, on_loop_turned);
    return &call->base.call;
}
