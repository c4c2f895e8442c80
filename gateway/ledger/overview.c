#include "gateway/ledger/overview.h"

#include "gateway/ledger/inquiry.h"
#include "protocol/base/text.h"

extern const char overview_script[];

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

static json_object *read_overview(const redisReply *reply)
{
    json_object *overview = json_new_object();

    json_set_string(overview, "fingerprint", reply_text(reply_item(reply, 4)));
    json_set_int(overview, "heldJobs", reply_item(reply, 3)->integer);
    json_set(overview, "instances", read_hashes(reply_item(reply, 1)));
    json_set(overview, "backends", read_hashes(reply_item(reply, 2)));
    return overview;
}

json_object *overview_read(const struct config *config, struct error *error)
{
    struct private_redis *private_redis = NULL;

    if (!config->redis.url) {
        private_redis = private_redis_open(config->state_dir, false, error);
        if (!private_redis)
            return NULL;
    }
    struct script script = script_begin(overview_script, config->redis.namespace);
    script_key(&script, "schema", "");
    script_key(&script, "instances", "");
    script_key(&script, "backends", "");
    script_key(&script, "jobs", "");
    script_key(&script, "private:fingerprint", "");
    script_prefix(&script, "instance:");
    script_prefix(&script, "backend:");

    json_object *overview =
        inquiry_make(&config->redis, private_redis, &script, read_overview, error);
    if (!overview)
        error_prefix(error, "cannot read Redis");
    private_redis_close(private_redis);
    return overview;
}
