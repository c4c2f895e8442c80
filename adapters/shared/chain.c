#include "adapters/shared/chain.h"

#include <string.h>
#include <sys/param.h>

static void chain_free(struct call *call)
{
    struct chain *chain = (struct chain *)call;

    call_cancel(&chain->step);
    timer_free(chain->start);
    if (chain->clear)
        chain->clear(chain);
    free(chain);
}

void *chain_new(size_t size, struct judge *judge, struct loop *loop, outcome_fn *done,
                void *context)
{
    struct chain *chain = xcalloc(1, size);

    *chain = (struct chain){
        .call = {chain_free}, .judge = judge, .loop = loop, .done = done, .context = context};
    return chain;
}

void chain_begin(struct chain *chain, timer_fn *begin)
{
    chain->start = timer_new(chain->loop, begin, chain);
    timer_set(chain->start, 0);
}

static void pass_answer(void *context, const struct http_answer *answer)
{
    struct chain *chain = context;

    chain->step = NULL;
    chain->on_answer(chain, answer);
}

void chain_send(struct chain *chain, const struct http_request *request, http_done_fn *on_answer)
{
    chain->on_answer = on_answer;
    chain->was_once = request->once;
    chain->step = http_send(chain->loop, request, pass_answer, chain);
}

void chain_keep_quiet(struct chain *chain, int64_t ms)
{
    struct judge *judge = chain->judge;
    int64_t until = clock_steady_ms() + ms;

    if (ms > 0)
        judge->quiet_until = MAX(judge->quiet_until, until);
}

enum outcome chain_heed_refusal(struct chain *chain, const struct http_answer *answer)
{
    int64_t asked_ms = answer->retry_after_ms;

    if (answer->status == 429) {
        chain_keep_quiet(chain, asked_ms ? asked_ms : chain->judge->poll_interval_ms);
        return OUTCOME_BUSY;
    }
    chain_keep_quiet(chain, asked_ms);
    /* A proxy also says this when it has passed a request on, and has tired of waiting. */
    return answer->status == 503 && asked_ms && !chain->was_once ? OUTCOME_BUSY : OUTCOME_FAILED;
}

void chain_end(struct chain *chain, enum outcome outcome, const char *why)
{
    outcome_fn *done = chain->done;
    void *context = chain->context;
    char *kept = xstrdup(outcome == OUTCOME_DONE ? NULL : why);

    chain_free(&chain->call);
    done(context, outcome, kept);
    free(kept);
}
