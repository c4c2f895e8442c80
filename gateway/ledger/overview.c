#include "gateway/ledger/overview.h"

#include <string.h>

#include "gateway/ledger/script.h"
#include "protocol/base/text.h"

#define MAX_TRIES 3 /* a name may have several addresses */

extern const char overview_script[];

struct reader {
    struct loop *loop;
    const struct config *config;
    struct link *link;
    int tries;
    json_object *overview;
    struct error *error;
};

/* Redis has only strings, and a name that is all digits must stay one. */
static bool is_number_field(const char *name)
{
    static const char *const names[] = {
        "pid",     "startedAt", "beatAt",     "claimed",   "fetching", "waiting",
        "judging", "staged",    "delivering", "delivered", "failed",   "lost",
        "slots",   "busy",      "priority",   "results",   "failures", "lastErrorAt",
    };

    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (text_equal(name, names[i]))
            return true;
    return false;
}

static json_object *read_hashes(const redisReply *hashes)
{
    json_object *array = json_new_array();
    const redisReply *hash;

    for (size_t i = 0; (hash = reply_item(hashes, i)); i++) {
        json_object *object = json_new_object();

        for (size_t k = 0; reply_item(hash, k + 1); k += 2) {
            const char *name = reply_text(reply_item(hash, k));
            const char *value = reply_text(reply_item(hash, k + 1));

            if (is_number_field(name))
                json_set_int(object, name, strtoll(value, NULL, 10));
            else
                json_set_string(object, name, value);
        }
        json_append(array, object);
    }
    return array;
}

static void on_reply(void *context, const redisReply *reply)
{
    struct reader *reader = context;
    const char *schema = reply_text(reply_item(reply, 0));

    if (!reply)
        return;
    loop_stop(reader->loop);
    if (schema && !text_equal(schema, LEDGER_SCHEMA)) {
        error_set(reader->error, "Redis holds layout %s, which needs a newer aj-gateway", schema);
        return;
    }
    reader->overview = json_new_object();
    json_set_string(reader->overview, "fingerprint", reply_text(reply_item(reply, 4)));
    json_set_int(reader->overview, "heldJobs", reply_item(reply, 3)->integer);
    json_set(reader->overview, "instances", read_hashes(reply_item(reply, 1)));
    json_set(reader->overview, "backends", read_hashes(reply_item(reply, 2)));
}

static void on_connected(void *context)
{
    struct reader *reader = context;
    struct script script = script_begin(overview_script, reader->config->redis.namespace);

    script_key(&script, "schema", "");
    script_key(&script, "instances", "");
    script_key(&script, "backends", "");
    script_key(&script, "jobs", "");
    script_key(&script, "private:fingerprint", "");
    script_prefix(&script, "instance:");
    script_prefix(&script, "backend:");
    script_send(&script, reader->link, on_reply, reader);
}

static void on_lost(void *context, const char *why)
{
    struct reader *reader = context;

    error_set(reader->error, "cannot reach Redis: %s", why);
    if (++reader->tries == (reader->config->redis.host ? MAX_TRIES : 1))
        loop_stop(reader->loop);
}

json_object *overview_read(const struct config *config, struct error *error)
{
    struct reader reader = {.config = config, .error = error};
    struct private_redis *private_redis = NULL;

    if (!config->redis.url) {
        private_redis = private_redis_open(config->state_dir, false, error);
        if (!private_redis)
            return NULL;
    }
    reader.loop = loop_new();
    reader.link = link_new(&(struct link_setup){.loop = reader.loop,
                                                .config = &config->redis,
                                                .private_redis = private_redis,
                                                .connected = on_connected,
                                                .lost = on_lost,
                                                .context = &reader});
    loop_run(reader.loop);
    link_free(reader.link);
    loop_free(reader.loop);
    private_redis_close(private_redis);
    return reader.overview;
}
