/* Finds the job or the submission that an operator means. People copy ids from pages and logs, so
 * a start or an end will do, in any letter case, and with the ellipsis that stood beside it. */
#include <string.h>

#include "gateway/redis/reading.h"
#include "protocol/base/buffer.h"
#include "protocol/base/text.h"

#define MAX_MATCHES 20
#define MAX_ID_BYTES 128
#define SPACES " \t\r\n"

extern const char view_ids_script[];

struct id_part {
    char *text;
    bool may_start, may_end;
};

static struct id_part read_part(const char *typed)
{
    static const char *const ellipses[] = {"…", "..."};
    const char *start = typed + strspn(typed, SPACES), *end = start + strlen(start);
    struct id_part part = {.may_start = true, .may_end = true};

    while (end > start && strchr(SPACES, end[-1]))
        end--;
    for (size_t i = 0; i < COUNT_OF(ellipses); i++) {
        size_t length = strlen(ellipses[i]);

        if ((size_t)(end - start) < length)
            continue;
        if (strncmp(start, ellipses[i], length) == 0) {
            start += length;
            part.may_start = false;
        } else if (strncmp(end - length, ellipses[i], length) == 0) {
            end -= length;
            part.may_end = false;
        }
    }
    part.text = xstrndup(start, (size_t)(end - start));
    /* It goes into a pattern, where other characters could have a meaning. */
    if (strlen(part.text) < VIEW_MIN_ID_PART ||
        !text_is_made_of(part.text, TEXT_ALPHANUMERIC "-_.", MAX_ID_BYTES))
        part.may_start = part.may_end = false;
    return part;
}

/* Two matches within one submission mean that submission. */
static void add_match(struct reading *reading, const char *submission, const char *job)
{
    size_t count = json_object_array_length(reading->items);

    for (size_t i = 0; i < count; i++) {
        json_object *known = json_object_array_get_idx(reading->items, i);

        if (text_equal(json_member_string(known, "submissionId"), submission)) {
            if (!text_equal(json_member_string(known, "jobId"), job))
                json_object_object_del(known, "jobId");
            return;
        }
    }
    if (count == MAX_MATCHES) {
        json_set_bool(reading->document, "more", true);
        return;
    }
    json_object *match = json_new_object();
    json_set_string(match, "submissionId", submission);
    json_set_string(match, "jobId", *job ? job : NULL);
    json_append(reading->items, match);
}

static void ask_ids(struct reading *reading, const char *cursor);

static void take_ids(struct reading *reading, const redisReply *reply)
{
    const char *cursor = reply_text(reply_item(reply, 0));
    const redisReply *found = reply_item(reply, 1);

    for (size_t i = 0; reply_item(found, i + 1); i += 2)
        add_match(reading, reply_text(reply_item(found, i)), reply_text(reply_item(found, i + 1)));
    if (!text_equal(cursor, "0") && !json_has(reading->document, "more"))
        ask_ids(reading, cursor);
    else if (reading->then)
        reading->then(reading);
}

static void ask_ids(struct reading *reading, const char *cursor)
{
    struct script script = script_begin(view_ids_script, reading->namespace);
    struct id_part part = read_part(reading->view.id ? reading->view.id : "");

    script_prefix(&script, "");
    script_text(&script, cursor);
    script_text(&script, part.text);
    script_number(&script, part.may_start);
    script_number(&script, part.may_end);
    script_number(&script, reading->view.kind == VIEW_HELD_IDS);
    reading_ask(reading, &script, take_ids);
    free(part.text);
}

void reading_find_ids(struct reading *reading)
{
    reading->items = reading_add_list(reading, "matches");
    ask_ids(reading, "0");
}

const char *view_only_match(json_object *ids)
{
    json_object *matches = json_member(ids, "matches", json_type_array);

    if (!matches || json_object_array_length(matches) != 1)
        return NULL;
    json_object *match = json_object_array_get_idx(matches, 0);
    return json_member_string(match, json_has(match, "jobId") ? "jobId" : "submissionId");
}

char *view_explain_matches(json_object *ids, const char *text)
{
    json_object *matches = json_member(ids, "matches", json_type_array);
    struct buffer lines = {0};

    buffer_printf(&lines, "\"%s\" fits several ids; name one of them:", text);
    for (size_t i = 0; i < json_object_array_length(matches); i++) {
        json_object *match = json_object_array_get_idx(matches, i);
        const char *job = json_member_string(match, "jobId");

        buffer_printf(&lines, "\n  submission %s", json_member_string(match, "submissionId"));
        if (job)
            buffer_printf(&lines, ", by its job %s", job);
    }
    if (json_has(ids, "more"))
        buffer_add_text(&lines, "\n  and more");
    return buffer_take(&lines);
}
