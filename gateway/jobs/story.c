#include "gateway/jobs/story.h"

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

static void count_in(struct story *story, json_object *step)
{
    const char *backend = json_member_string(step, "backend");

    if (story->steps++ == 0)
        story->began = time_of(step);
    if (backend) {
        text_replace(&story->backend, backend);
        story->attempts += text_equal(json_member_string(step, "state"), "judging");
    }
}

json_object *story_steps(const struct story *story)
{
    json_object *steps = json_parse_stored(story->text, json_type_array);

    return steps ? steps : json_new_array();
}

static const char *handed_by(json_object *step)
{
    return json_member_string(json_member(step, "facts", json_type_object), "handedBy");
}

/* Hand-overs are counted from the story, so they go last. */
static void drop_middle(struct story *story)
{
    json_object *steps = story_steps(story);
    size_t at = MAX_STEPS / 2;

    while (at + 1 < story->steps && handed_by(json_object_array_get_idx(steps, at)))
        at++;
    json_object_array_del_idx(steps, at, 1);
    text_replace(&story->text, json_print(steps));
    story->steps--;
    json_object_put(steps);
}

void story_add(struct story *story, struct story_step step)
{
    json_object *object = json_new_object();

    json_set_int(object, "at", clock_wall_ms());
    json_set_string(object, "state", step.state);
    json_set_string(object, "note", step.note);
    json_set_string(object, "backend", step.backend);
    if (step.facts && json_object_object_length(step.facts) > 0)
        json_set(object, "facts", json_object_get(step.facts));
    if (story->steps >= MAX_STEPS)
        drop_middle(story);

    char *before = story->text;
    story->text = story->steps
                      ? xasprintf("%.*s,%s]", (int)strlen(before) - 1, before, json_print(object))
                      : xasprintf("[%s]", json_print(object));
    count_in(story, object);
    json_object_put(object);
    free(before);
}

struct story story_read(const char *text)
{
    json_object *steps = json_parse_stored(text, json_type_array);
    struct story story = {.text = steps ? xstrdup(json_print(steps)) : NULL};

    for (size_t i = 0; steps && i < json_object_array_length(steps); i++)
        count_in(&story, json_object_array_get_idx(steps, i));
    json_object_put(steps);
    return story;
}

void story_clear(struct story *story)
{
    free(story->text);
    free(story->backend);
    *story = (struct story){0};
}

char *story_to_text(const struct story *story)
{
    json_object *steps = story_steps(story);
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

int64_t story_last_handed(const struct story *story, const char *instance, int64_t *count)
{
    json_object *steps = story_steps(story);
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
