#include "gateway/jobs/story.h"

#include "protocol/base/buffer.h"
#include "protocol/base/clock.h"
#include "protocol/base/text.h"

#define MAX_STEPS 60

void story_add(json_object *story, const char *state, const char *note, const char *backend,
               json_object *facts)
{
    json_object *step = json_new_object();

    json_set_int(step, "at", clock_wall_ms());
    json_set_string(step, "state", state);
    json_set_string(step, "note", note);
    json_set_string(step, "backend", backend);
    if (facts && json_object_object_length(facts) > 0)
        json_set(step, "facts", json_object_get(facts));
    if (json_object_array_length(story) >= MAX_STEPS)
        json_object_array_del_idx(story, MAX_STEPS / 2, 1);
    json_append(story, step);
}

static int64_t time_of(json_object *step)
{
    int64_t at = 0;

    json_member_int(step, "at", &at);
    return at;
}

char *story_to_text(json_object *story)
{
    struct buffer text = {0};

    for (size_t i = 0; i < json_object_array_length(story); i++) {
        json_object *step = json_object_array_get_idx(story, i);
        const char *state = json_member_string(step, "state");
        const char *note = json_member_string(step, "note");
        char *line = text_one_line(note ? note : "");

        buffer_printf(&text, "%s %s: %s\n", clock_format(time_of(step)).text, state ? state : "?",
                      line);
        free(line);
    }
    return buffer_take(&text);
}

int64_t story_began(json_object *story)
{
    return time_of(json_object_array_get_idx(story, 0));
}

int64_t story_count(json_object *story, const char *state)
{
    int64_t count = 0;

    for (size_t i = 0; i < json_object_array_length(story); i++)
        count +=
            text_equal(json_member_string(json_object_array_get_idx(story, i), "state"), state);
    return count;
}

const char *story_last_backend(json_object *story)
{
    const char *backend = NULL;

    for (size_t i = json_object_array_length(story); i > 0 && !backend; i--)
        backend = json_member_string(json_object_array_get_idx(story, i - 1), "backend");
    return backend;
}

int64_t story_last_handed(json_object *story, const char *instance, int64_t *count)
{
    int64_t at = 0;

    *count = 0;
    for (size_t i = 0; i < json_object_array_length(story); i++) {
        json_object *step = json_object_array_get_idx(story, i);
        const char *by =
            json_member_string(json_member(step, "facts", json_type_object), "handedBy");

        *count += by != NULL;
        if (text_equal(by, instance))
            at = time_of(step);
    }
    return at;
}
