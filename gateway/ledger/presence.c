#include "gateway/ledger/presence.h"

#define LIFETIME_MS (8 * SECOND_MS)

extern const char beat_script[], save_backend_script[], leave_script[];

static void add_fields(struct script *script, json_object *fields)
{
    json_object_object_foreach (fields, name, value)
        script_field(script, name, json_object_get_string(value));
}

static struct script instance_script(struct ledger *ledger, const char *source)
{
    struct script script = ledger_script(ledger, source);

    script_key(&script, "instances", "");
    script_key(&script, "instance:", ledger->setup.instance_id);
    script_key(&script, "backends", "");
    script_key(&script, "schema", "");
    script_text(&script, ledger->setup.instance_id);
    script_prefix(&script, "backend:");
    return script;
}

void presence_beat(struct ledger *ledger, json_object *fields)
{
    struct script script = instance_script(ledger, beat_script);

    script_prefix(&script, "instance:");
    script_number(&script, LIFETIME_MS);
    add_fields(&script, fields);
    script_send(&script, ledger->link, NULL, NULL);
}

void presence_save_backend(struct ledger *ledger, const char *name, json_object *fields,
                           const struct string_list *holders)
{
    struct script script = ledger_script(ledger, save_backend_script);

    script_key(&script, "backends", "");
    script_key(&script, "backend:", name);
    script_key(&script, "private:slots:", name);
    script_text(&script, name);
    script_text(&script, ledger->setup.instance_id);
    script_number(&script, LIFETIME_MS);
    script_prefix(&script, "instance:");
    script_open_list(&script);
    add_fields(&script, fields);
    script_close_list(&script);
    for (size_t i = 0; i < holders->count; i++)
        script_text(&script, holders->items[i]);
    script_send(&script, ledger->link, NULL, NULL);
}

void presence_leave(struct ledger *ledger)
{
    struct script script = instance_script(ledger, leave_script);

    script_prefix(&script, "private:slots:");
    script_send(&script, ledger->link, NULL, NULL);
}
