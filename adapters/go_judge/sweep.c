#include "adapters/go_judge/sweep.h"

#include "adapters/go_judge/api.h"
#include "adapters/shared/judge_call.h"
#include "protocol/base/http.h"

struct sweep {
    struct judge_call base;
    struct endpoint endpoint;  /* a copy of the backend's, on the sweep's loop */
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

    endpoint_refusal(&sweep->endpoint, answer, &error);
    judge_call_end(&sweep->base, OUTCOME_FAILED, error.text);
}

static http_done_fn on_deleted;

static void delete_next(struct sweep *sweep)
{
    if (sweep->deleted == sweep->litter.count) {
        judge_call_end(&sweep->base, OUTCOME_DONE, NULL);
        return;
    }
    sweep->base.step =
        go_judge_send_file(&sweep->endpoint, sweep->litter.items[sweep->deleted++],
                           (struct http_request){.method = "DELETE"}, on_deleted, sweep);
}

static void on_deleted(void *context, const struct http_answer *answer)
{
    struct sweep *sweep = context;

    sweep->base.step = NULL;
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

    sweep->base.step = NULL;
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

struct call *sweep_start(struct loop *loop, const struct endpoint *endpoint, litter_fn *is_litter,
                         outcome_fn *done, void *context)
{
    struct sweep *sweep = judge_call_new(sizeof *sweep, NULL, loop, done, context);

    sweep->base.clear = sweep_clear;
    sweep->endpoint = *endpoint;
    sweep->endpoint.loop = loop;
    sweep->is_litter = is_litter;
    sweep->context = context;
    sweep->base.step = go_judge_send_file(&sweep->endpoint, NULL,
                                          (struct http_request){.method = "GET"}, on_listed, sweep);
    return &sweep->base.call;
}
