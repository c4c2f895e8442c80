/* list_settings FILE: prints, as JSON, each setting that the gateway looks for as it loads that
 * configuration, and what its first backend comes to. test_manual.py holds the manual to it. */
#include <stdio.h>

#include "gateway/config/settings.h"
#include "protocol/base/json.h"
#include "tests/support/fake_loop.h"

FAKE(settings_read);
FAKE(settings_read_section);
__typeof__(settings_read) real_settings_read __asm__("__real_settings_read");
__typeof__(settings_read_section) real_read_section __asm__("__real_settings_read_section");

static json_object *listed;

/* What a setting of that type is without a default, as a user would write it. */
static const char *zero_of(enum setting_type type)
{
    if (type == SETTING_BOOLEAN)
        return "false";
    return type == SETTING_INTEGER ? "0" : NULL;
}

static void list_table(const struct config_entry *map, const struct setting *table)
{
    for (const struct setting *setting = table; setting->name; setting++) {
        json_object *row = json_new_object();

        json_set_string(row, "section", map->name);
        json_set_string(row, "key", setting->name);
        json_set_bool(row, "required", setting->required);
        json_set_string(row, "default", setting->fallback);
        json_set_string(row, "zero", zero_of(setting->type));
        json_object_array_add(listed, row);
    }
}

void fake_settings_read(const struct config_entry *map, const struct setting *table, void *target,
                        struct string_list *known)
{
    list_table(map, table);
    real_settings_read(map, table, target, known);
}

bool fake_settings_read_section(const struct config_entry *map, const struct setting *table,
                                void *target)
{
    list_table(map, table);
    return real_read_section(map, table, target);
}

int main(int argc, char **argv)
{
    struct config_problems problems = {0};

    if (argc != 2)
        return 2;
    json_object *document = json_new_object();

    listed = json_object_new_array();
    json_set(document, "settings", listed);
    struct config *config = config_load(argv[1], &problems);

    if (config) {
        json_set_int(document, "slots", config->backends[0].slots);
        json_set_int(document, "timeoutMs", config->backends[0].timeout_ms);
        json_set_string(document, "problemType", config->backends[0].problem_types.items[0]);
        puts(json_object_to_json_string(document));
    }
    for (size_t i = 0; i < problems.count; i++)
        fprintf(stderr, "%s\n", problems.items[i].message);
    int status = config ? 0 : 1;

    config_problems_clear(&problems);
    config_free(config);
    json_object_put(document);
    return status;
}
