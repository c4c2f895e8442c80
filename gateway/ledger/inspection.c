#include "gateway/ledger/inspection.h"

#include <string.h>

#include "gateway/ledger/script.h"
#include "protocol/base/text.h"

#define MAX_TRIES 3 /* a name may have several addresses */

extern const char inspect_script[];

struct inspection {
    struct link_setup setup;
    struct link *link;
    int tries;
    json_object *fields;
    struct error *error;
};

static json_object *read_fields(const char *info)
{
    json_object *fields = json_new_object();
    char *copy = xstrdup(info);
    char *rest = copy;

    for (char *value; (value = strsep(&rest, "\r\n"));) {
        const char *name = strsep(&value, ":");

        json_set_string(fields, name, value);
    }
    free(copy);
    return fields;
}

static void on_reply(void *context, const redisReply *reply)
{
    struct inspection *inspection = context;
    const char *schema = reply_text(reply_item(reply, 0));

    if (!reply)
        return;
    if (!schema || text_equal(schema, LEDGER_SCHEMA))
        inspection->fields = read_fields(reply_text(reply_item(reply, 1)));
    else
        error_set(inspection->error, "it holds layout %s, which needs a newer aj-gateway", schema);
    loop_stop(inspection->setup.loop);
}

static void on_connected(void *context)
{
    struct inspection *inspection = context;
    struct script script = script_begin(inspect_script, inspection->setup.config->namespace);

    script_key(&script, "schema", "");
    script_send(&script, inspection->link, on_reply, inspection);
}

static void on_lost(void *context, const char *why)
{
    struct inspection *inspection = context;

    error_set(inspection->error, "%s", why);
    if (++inspection->tries == MAX_TRIES)
        loop_stop(inspection->setup.loop);
}

json_object *inspection_read(const struct redis_config *config, struct error *error)
{
    struct inspection inspection = {
        .setup = {.loop = loop_new(),
                  .config = config,
                  .connected = on_connected,
                  .lost = on_lost,
                  .context = &inspection},
        .error = error,
    };

    inspection.link = link_new(&inspection.setup);
    loop_run(inspection.setup.loop);
    link_free(inspection.link);
    loop_free(inspection.setup.loop);
    return inspection.fields;
}
