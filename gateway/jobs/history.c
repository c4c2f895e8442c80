#include "gateway/jobs/history.h"

#include <string.h>

#include "protocol/base/buffer.h"
#include "protocol/base/clock.h"
#include "protocol/base/text.h"

#define MAX_STEPS 60

static int64_t time_of(json_object *step)
{
    int64_t at = 0;

    json_member_int(step, "at", &at);
    return at;
}

static void count_in(struct history *history, json_object *step)
{
    const char *backend = json_member_string(step, "backend");

    if (history->steps++ == 0)
        history->began = time_of(step);
    if (backend) {
        text_replace(&history->backend, backend);
        history->attempts += text_equal(json_member_string(step, "state"), "judging");
    }
}

static json_object *history_steps(const struct history *history)
{
    json_object *steps = json_parse_stored(history->text, json_type_array);

    return steps ? steps : json_new_array();
}

static const char *handed_by(json_object *step)
{
    return json_member_string(json_member(step, "facts", json_type_object), "handedBy");
}

/* Hand-overs are counted from the history, so they go last. */
static void drop_middle(struct history *history)
{
    json_object *steps = history_steps(history);
    size_t at = MAX_STEPS / 2;

    while (at + 1 < history->steps && handed_by(json_object_array_get_idx(steps, at)))
        at++;
    json_object_array_del_idx(steps, at, 1);
    text_replace(&history->text, json_print(steps));
    history->steps--;
    json_object_put(steps);
}

void history_add(struct history *history, struct history_step step)
{
    json_object *object = json_new_object();

    json_set_int(object, "at", clock_wall_ms());
    json_set_string(object, "state", step.state);
    json_set_string(object, "note", step.note);
    json_set_string(object, "backend", step.backend);
    if (step.facts && json_object_object_length(step.facts) > 0)
        json_set(object, "facts", json_object_get(step.facts));
    if (history->steps >= MAX_STEPS)
        drop_middle(history);

    char *before = history->text;
    history->text = history->steps
                        ? xasprintf("%.*s,%s]", (int)strlen(before) - 1, before, json_print(object))
                        : xasprintf("[%s]", json_print(object));
    count_in(history, object);
    json_object_put(object);
    free(before);
}

struct history history_read(const char *text)
{
    json_object *steps = json_parse_stored(text, json_type_array);
    struct history history = {.text = steps ? xstrdup(json_print(steps)) : NULL};

    for (size_t i = 0; steps && i < json_object_array_length(steps); i++)
        count_in(&history, json_object_array_get_idx(steps, i));
    json_object_put(steps);
    return history;
}

void history_clear(struct history *history)
{
    free(history->text);
    free(history->backend);
    *history = (struct history){0};
}

char *history_to_text(const struct history *history)
{
    json_object *steps = history_steps(history);
    struct buffer text = {0};

    for (size_t i = 0; i < json_object_array_length(steps); i++) {
        json_object *step = json_object_array_get_idx(steps, i);
        const char *state = json_member_string(step, "state");
        const char *note = json_member_string(step, "note");
        char *line = text_one_line(note ? note : "");

        buffer_printf(&text, "%s %s: %s\n", clock_format(time_of(step)).text, state ? state : "?",
                      line);
        free(line);
    }
    json_object_put(steps);
    return buffer_take(&text);
}

int64_t history_last_handed(const struct history *history, const char *instance, int64_t *count)
{
    json_object *steps = history_steps(history);
    int64_t at = 0;

    *count = 0;
    for (size_t i = 0; i < json_object_array_length(steps); i++) {
        json_object *step = json_object_array_get_idx(steps, i);
        const char *by = handed_by(step);

        *count += by != NULL;
        if (text_equal(by, instance))
            at = time_of(step);
    }
    json_object_put(steps);
    return at;
}
