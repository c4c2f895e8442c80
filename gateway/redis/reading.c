#include "gateway/redis/reading.h"

#include <sys/param.h>

struct view view_copy(const struct view *view)
{
    struct view copy = *view;

    copy.id = xstrdup(view->id);
    copy.filter.backend = xstrdup(view->filter.backend);
    copy.filter.verdict = xstrdup(view->filter.verdict);
    copy.filter.language = xstrdup(view->filter.language);
    if (view->submissions) {
        struct string_list *submissions = xcalloc(1, sizeof *submissions);

        string_list_add_all(submissions, view->submissions);
        copy.submissions = submissions;
    }
    return copy;
}

void view_clear(struct view *copy)
{
    if (copy->submissions)
        string_list_clear((struct string_list *)copy->submissions);
    free((void *)copy->submissions);
    free((void *)copy->id);
    free((void *)copy->filter.backend);
    free((void *)copy->filter.verdict);
    free((void *)copy->filter.language);
}

static void reading_free(struct call *call)
{
    struct reading *reading = (struct reading *)call;

    call_cancel(&reading->command);
    json_object_put(reading->document);
    json_object_put(reading->scratch);
    view_clear(&reading->view);
    free(reading->cursor);
    free(reading->namespace);
    free(reading);
}

struct reading *reading_new(struct link *link, const char *namespace, const struct view *view,
                            view_done_fn *done, void *context)
{
    struct reading *reading = xcalloc(1, sizeof *reading);

    *reading = (struct reading){.call = {reading_free},
                                .link = link,
                                .namespace = xstrdup(namespace),
                                .view = view_copy(view),
                                .document = json_new_object(),
                                .done = done,
                                .context = context};
    reading->view.since_ms = MAX(view->since_ms, 0);
    reading->view.limit = MAX(view->limit, 0);
    return reading;
}

static void on_reply(void *context, const redisReply *reply)
{
    struct reading *reading = context;

    reading->command = NULL;
    if (reply)
        reading->take(reading, reply);
    if (reading->command)
        return;
    reading->done(reading->context, reply ? reading->document : NULL);
    reading_free(&reading->call);
}

void reading_ask(struct reading *reading, struct script *script, reading_take_fn *take)
{
    reading->take = take;
    reading->command = script_send(script, reading->link, on_reply, reading);
}

json_object *reading_add_list(struct reading *reading, const char *name)
{
    json_object *list = json_new_array();

    json_set(reading->document, name, list);
    return list;
}
