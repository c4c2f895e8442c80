#include "gateway/ledger/inspection.h"

#include <string.h>

#include "gateway/ledger/inquiry.h"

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

json_object *inspection_read(const struct redis_config *config, struct error *error)
{
    struct inquiry *inquiry = inquiry_open(config, NULL, error);

    if (!inquiry)
        return NULL;
    struct script script = script_begin(inspect_script, config->namespace);
    json_object *fields = inquiry_run(inquiry, &script, read_fields, error);
    inquiry_close(inquiry);
    return fields;
}
