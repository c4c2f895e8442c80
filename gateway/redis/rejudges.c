#include "gateway/redis/rejudges.h"

#include "gateway/redis/replies.h"

#define KEEP_MS (7 * DAY_MS)

extern const char mark_rejudge_script[];

static struct string_list begin_command(struct redis_client *client, const char *name)
{
    struct string_list command = {0};

    string_list_add(&command, name);
    string_list_printf(&command, "%s:private:rejudges", redis_client_namespace(client));
    return command;
}

json_object *rejudges_read(struct redis_client *client, struct error *error)
{
    struct string_list command = begin_command(client, "HGETALL");
    json_object *fields = redis_client_send(client, &command, error);

    if (!fields)
        return NULL;
    json_object *notes = json_new_object();
    for (size_t i = 0; i + 1 < json_object_array_length(fields); i += 2)
        json_set(notes, json_object_get_string(json_object_array_get_idx(fields, i)),
                 json_parse_stored(json_object_get_string(json_object_array_get_idx(fields, i + 1)),
                                   json_type_object));
    json_object_put(fields);
    return notes;
}

/* 1 if it was filed, 0 if it was refused, and -1 without Redis. */
static int file_note(struct redis_client *client, const char *submission, json_object *note,
                     bool is_first, int64_t ended_at, struct error *error)
{
    struct script script =
        script_begin_on_history(mark_rejudge_script, redis_client_namespace(client));

    script_text(&script, submission);
    script_text(&script, json_print(note));
    script_number(&script, is_first);
    script_number(&script, ended_at);
    script_number(&script, KEEP_MS);

    json_object *answer = redis_client_run(client, &script, reply_to_json, error);
    int filed = answer ? json_object_get_int(answer) : -1;
    json_object_put(answer);
    return filed;
}

bool rejudges_take(struct redis_client *client, const char *submission, int64_t ended_at,
                   json_object *note, bool *is_ours, struct error *error)
{
    int filed = file_note(client, submission, note, true, ended_at, error);

    *is_ours = filed > 0;
    return filed >= 0;
}

bool rejudges_update(struct redis_client *client, const char *submission, json_object *note,
                     struct error *error)
{
    return file_note(client, submission, note, false, 0, error) >= 0;
}

bool rejudges_remove(struct redis_client *client, const struct string_list *submissions,
                     struct error *error)
{
    if (!submissions->count)
        return true;
    struct string_list command = begin_command(client, "HDEL");

    string_list_add_all(&command, submissions);
    json_object *answer = redis_client_send(client, &command, error);
    json_object_put(answer);
    return answer != NULL;
}
