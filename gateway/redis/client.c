#include "gateway/redis/client.h"

#include <string.h>

#include "gateway/redis/replies.h"
#include "protocol/base/text.h"

#define MAX_TRIES 3 /* a name may have several addresses */

struct redis_client {
    struct loop *loop;
    const char *namespace;
    struct private_redis *private_redis;
    struct call *copy_server; /* while `private_redis` is a copy, and its server runs */
    struct link *link;
    bool is_ready;
    unsigned losses;
    struct error why; /* it is not ready */
    char *other_schema;

    /* Of the question under way. */
    redis_client_read_fn *read;
    char **cursor;
    json_object *answer;
    enum command_end end;
    char *message;
};

static void on_schema(void *context, const redisReply *reply)
{
    struct redis_client *client = context;
    const char *schema = reply_text(reply);

    if (!reply)
        return;
    client->is_ready = !schema || text_equal(schema, REDIS_LAYOUT);
    if (!client->is_ready)
        text_replace(&client->other_schema, schema);
    loop_stop(client->loop);
}

static void on_connected(void *context)
{
    struct redis_client *client = context;
    struct string_list command = {0};

    string_list_add(&command, "GET");
    string_list_printf(&command, "%s:schema", client->namespace);
    link_send(client->link, &command, on_schema, client);
    string_list_clear(&command);
}

static void on_lost(void *context, const char *why)
{
    struct redis_client *client = context;

    client->is_ready = false;
    client->losses++;
    error_set(&client->why, "%s", why);
    text_replace(&client->other_schema, NULL);
    loop_stop(client->loop);
}

static bool is_usable(const struct redis_client *client)
{
    return client->is_ready && link_is_up(client->link);
}

static bool get_ready(struct redis_client *client, struct error *error)
{
    for (unsigned before = client->losses; !is_usable(client); loop_run(client->loop)) {
        if (client->other_schema)
            return error_set(error, "it holds layout %s, which needs a newer aj-gateway",
                             client->other_schema);
        if (client->losses - before >= MAX_TRIES)
            return error_set(error, "%s", client->why.text);
    }
    return true;
}

/* A question that is cut off gets no answer, and then the link says why. */
static json_object *await_answer(struct redis_client *client, struct error *error)
{
    unsigned before = client->losses;

    client->answer = NULL;
    while (!client->answer && client->losses == before)
        loop_run(client->loop);
    if (!client->answer)
        *error = client->why;
    return client->answer;
}

static void answer(struct redis_client *client, json_object *document)
{
    client->answer = document;
    loop_stop(client->loop);
}

static void on_viewed(void *client, json_object *document)
{
    answer(client, json_object_get(document));
}

json_object *redis_client_view(struct redis_client *client, const struct view *view,
                               struct error *error)
{
    if (!get_ready(client, error))
        return NULL;
    struct view patient = *view;

    patient.awaits_index = true;
    view_read(client->link, client->namespace, &patient, on_viewed, client);
    return await_answer(client, error);
}

static void on_watched(void *context, const redisReply *reply)
{
    struct redis_client *client = context;

    if (reply)
        answer(client, stream_read_entries(reply, client->cursor));
}

json_object *redis_client_await_events(struct redis_client *client, char **cursor,
                                       struct error *error)
{
    if (!get_ready(client, error))
        return NULL;
    client->cursor = cursor;
    stream_await(client->link, client->namespace, "events", *cursor, on_watched, client);
    return await_answer(client, error);
}

static void on_reply(void *context, const redisReply *reply)
{
    struct redis_client *client = context;

    if (reply)
        answer(client, client->read(reply));
}

json_object *redis_client_run(struct redis_client *client, struct script *script,
                              redis_client_read_fn *read, struct error *error)
{
    if (!get_ready(client, error)) {
        words_clear(&script->words);
        return NULL;
    }
    client->read = read;
    script_send(script, client->link, on_reply, client);
    return await_answer(client, error);
}

json_object *redis_client_send(struct redis_client *client, struct string_list *command,
                               struct error *error)
{
    bool is_ready = get_ready(client, error);

    client->read = reply_to_json;
    if (is_ready)
        link_send(client->link, command, on_reply, client);
    string_list_clear(command);
    return is_ready ? await_answer(client, error) : NULL;
}

static void on_ordered(void *context, enum command_end end, const char *message)
{
    struct redis_client *client = context;

    client->end = end;
    client->message = xstrdup(message);
    loop_stop(client->loop);
}

enum command_end redis_client_command(struct redis_client *client,
                                      const struct operator_command *command, char **message)
{
    struct error error;

    if (!get_ready(client, &error)) {
        *message = xasprintf("cannot reach Redis: %s", error.text);
        return COMMAND_UNANSWERED;
    }
    client->message = NULL;
    operator_command_send(client->loop, client->link, client->namespace, command, on_ordered,
                          client);
    while (!client->message || (client->is_ready && !is_usable(client)))
        loop_run(client->loop);

    *message = client->is_ready ? xstrdup(client->message)
                                : xasprintf("%s\nRedis: %s", client->message, client->why.text);
    free(client->message);
    return client->end;
}

/* Takes `private_redis` over, which may be NULL. */
static struct redis_client *client_new(const struct redis_config *config,
                                       struct private_redis *private_redis)
{
    struct redis_client *client = xcalloc(1, sizeof *client);
    client->loop = loop_new();
    client->namespace = config->namespace;
    client->private_redis = private_redis;
    client->link = link_new(&(struct link_setup){.loop = client->loop,
                                                 .config = config,
                                                 .private_redis = private_redis,
                                                 .connected = on_connected,
                                                 .lost = on_lost,
                                                 .context = client});
    return client;
}

static void on_copy_server_ended(void *context, struct child_result *result)
{
    struct redis_client *client = context;
    char *log = buffer_take(&result->output);
    size_t length = strlen(log);

    while (length > 0 && log[length - 1] == '\n')
        log[--length] = '\0';
    const char *last_line = strrchr(log, '\n') ? strrchr(log, '\n') + 1 : log;

    client->copy_server = NULL;
    error_set(&client->why, "%s", result->finished ? last_line : result->error.text);
    free(log);
    loop_stop(client->loop);
}

/* The server refuses connections, and then commands, for as long as it takes to load the data. */
static struct redis_client *open_copy(const struct redis_config *config,
                                      const struct private_redis *stopped, struct error *error)
{
    struct private_redis *copy = private_redis_copy(stopped, error);

    if (!copy)
        return NULL;
    struct redis_client *client = client_new(config, copy);

    client->copy_server =
        private_redis_serve_copy(copy, client->loop, on_copy_server_ended, client);
    while (client->copy_server && !is_usable(client) && !client->other_schema)
        loop_run(client->loop);
    private_redis_remove_copy(copy);
    if (client->copy_server)
        return client;
    error_set(error, "its data cannot be loaded: %s", client->why.text);
    redis_client_close(client);
    return NULL;
}

static struct redis_client *open_client(const struct redis_config *config, const char *state_dir,
                                        bool only_looks, struct error *error)
{
    struct private_redis *private_redis =
        config->url ? NULL : private_redis_open(state_dir, false, error);
    struct redis_client *client = NULL;

    if (private_redis && only_looks && private_redis_is_stopped(private_redis)) {
        client = open_copy(config, private_redis, error);
        private_redis_close(private_redis);
    } else if (private_redis || config->url) {
        client = client_new(config, private_redis);
    }
    if (!client || get_ready(client, error))
        return client;
    redis_client_close(client);
    return NULL;
}

struct redis_client *redis_client_open(const struct redis_config *config, const char *state_dir,
                                       struct error *error)
{
    return open_client(config, state_dir, false, error);
}

struct redis_client *redis_client_open_to_look(const struct redis_config *config,
                                               const char *state_dir, struct error *error)
{
    return open_client(config, state_dir, true, error);
}

const char *redis_client_namespace(const struct redis_client *client)
{
    return client->namespace;
}

void redis_client_close(struct redis_client *client)
{
    if (!client)
        return;
    link_free(client->link);
    call_cancel(&client->copy_server);
    loop_free(client->loop);
    private_redis_close(client->private_redis);
    free(client->other_schema);
    free(client);
}

extern const char inspect_script[];

static json_object *read_fields(const redisReply *reply)
{
    json_object *fields = json_new_object();
    char *copy = xstrdup(reply_text(reply));
    char *rest = copy;

    for (char *value; (value = strsep(&rest, "\r\n"));) {
        const char *name = strsep(&value, ":");

        json_set_string(fields, name, value);
    }
    free(copy);
    return fields;
}

json_object *redis_inspect(const struct redis_config *config, struct error *error)
{
    struct redis_client *client = redis_client_open(config, NULL, error);

    if (!client)
        return NULL;
    struct script script = script_begin(inspect_script, config->namespace);
    json_object *fields = redis_client_run(client, &script, read_fields, error);
    redis_client_close(client);
    return fields;
}
