#include "adapters/go_judge/sweep.h"

#include "adapters/go_judge/api.h"
#include "adapters/shared/chain.h"
#include "protocol/base/http.h"

struct sweep {
    struct chain chain;
    const struct go_judge_options *options;
    struct string_list litter; /* ids */
    size_t deleted;
    litter_fn *is_litter;
    void *context;
};

static void sweep_clear(void *context)
{
    string_list_clear(&((struct sweep *)context)->litter);
}

static void give_up(struct sweep *sweep, const struct http_answer *answer)
{
    struct error error;

    go_judge_describe(sweep->options, answer, &error);
    chain_end(&sweep->chain, OUTCOME_FAILED, error.text);
}

static http_done_fn on_deleted;

static void delete_next(struct sweep *sweep)
{
    if (sweep->deleted == sweep->litter.count) {
        chain_end(&sweep->chain, OUTCOME_DONE, NULL);
        return;
    }
    sweep->chain.step = go_judge_send(sweep->chain.loop, sweep->options, "/file/",
                                      sweep->litter.items[sweep->deleted++],
                                      (struct http_request){.method = "DELETE"}, on_deleted, sweep);
}

static void on_deleted(void *context, const struct http_answer *answer)
{
    struct sweep *sweep = context;

    sweep->chain.step = NULL;
    if (http_answered(answer, 200) || http_answered(answer, 404))
        delete_next(sweep);
    else
        give_up(sweep, answer);
}

static void on_listed(void *context, const struct http_answer *answer)
{
    struct sweep *sweep = context;
    json_object *names = go_judge_parse(answer, json_type_object);
    struct json_object_iter file;

    sweep->chain.step = NULL;
    if (!names) {
        give_up(sweep, answer);
        return;
    }
    json_object_object_foreachC(names, file)
    {
        const char *name = json_member_string(names, file.key);

        if (name && go_judge_is_file_id(file.key) && sweep->is_litter(sweep->context, name))
            string_list_add(&sweep->litter, file.key);
    }
    json_object_put(names);
    delete_next(sweep);
}

struct call *sweep_start(struct loop *loop, const struct go_judge_options *options,
                         litter_fn *is_litter, outcome_fn *done, void *context)
{
    struct sweep *sweep = chain_new(sizeof *sweep, NULL, loop, done, context);

    sweep->chain.clear = sweep_clear;
    sweep->options = options;
    sweep->is_litter = is_litter;
    sweep->context = context;
    sweep->chain.step = go_judge_send(loop, options, "/file", NULL,
                                      (struct http_request){.method = "GET"}, on_listed, sweep);
    return &sweep->chain.call;
}
