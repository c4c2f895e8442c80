#include "gateway/redis/inspection.h"

#include <string.h>

#include "gateway/redis/client.h"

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
