/* The overlay joins the YAML tree, and not the other way round, so that values keep their lines and
 * a large file stays small in memory. JSON objects serve as hash tables, which keeps it linear. */
#include "protocol/problem/package_config.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>
#include <sys/param.h>

#include "protocol/base/file.h"
#include "protocol/base/text.h"
#include "protocol/problem/package.h"
#include "protocol/problem/schema.h"

struct group_key {
    char text[24];
};

static void merge(struct yaml_value *below, json_object *above);

static struct group_key key_of_group(int64_t group)
{
    struct group_key key;

    snprintf(key.text, sizeof key.text, "%" PRId64, group);
    return key;
}

static void make_room(struct yaml_value *parent, size_t more)
{
    /* Never none, since a size of zero would free them. */
    parent->children =
        xreallocarray(parent->children, MAX(parent->count + more, 1), sizeof *parent->children);
}

static struct yaml_value *add_child(struct yaml_value *parent, const char *key)
{
    parent->children[parent->count] = (struct yaml_value){.key = xstrdup(key)};
    return &parent->children[parent->count++];
}

static bool names_the_type(const char *key)
{
    return text_equal(key, "type") || text_equal(key, "format") || text_equal(key, "version");
}

static void merge_members(struct yaml_value *map, json_object *object, bool is_root)
{
    json_object *places = json_new_object();
    int64_t place;

    for (size_t i = 0; i < map->count; i++)
        json_set_int(places, map->children[i].key, (int64_t)i);
    make_room(map, (size_t)json_object_object_length(object));
    json_object_object_foreach (object, key, member) {
        if (is_root && names_the_type(key))
            continue;
        merge(json_member_int(places, key, &place) ? &map->children[place] : add_child(map, key),
              member);
    }
    json_object_put(places);
}

/* Notes where a group is, unless its number cannot identify it. */
static bool place_group(json_object *places, int64_t group, size_t place)
{
    if (group < 0 || json_has(places, key_of_group(group).text))
        return false;
    json_set_int(places, key_of_group(group).text, (int64_t)place);
    return true;
}

static bool place_groups(json_object *places, const struct yaml_value *list)
{
    int64_t group;

    for (size_t i = 0; i < list->count; i++)
        if (!scalar_to_integer(yaml_member(&list->children[i], "group"), &group) ||
            !place_group(places, group, i))
            return false;
    return true;
}

static int64_t group_of(json_object *element)
{
    int64_t group;

    return json_member_int(element, "group", &group) ? group : -1;
}

static bool has_distinct_groups(json_object *array)
{
    json_object *places = json_new_object();
    bool distinct = true;

    for (size_t i = 0; distinct && i < json_object_array_length(array); i++)
        distinct = place_group(places, group_of(json_object_array_get_idx(array, i)), i);
    json_object_put(places);
    return distinct;
}

/* An element whose group has no place is appended. */
static void merge_elements(struct yaml_value *list, json_object *array, json_object *places)
{
    make_room(list, json_object_array_length(array));
    for (size_t i = 0; i < json_object_array_length(array); i++) {
        json_object *element = json_object_array_get_idx(array, i);
        int64_t place;
        bool known = json_member_int(places, key_of_group(group_of(element)).text, &place);

        merge(known ? &list->children[place] : add_child(list, NULL), element);
    }
}

/* Leaves an empty value of the given kind under the same key. */
static void reset(struct yaml_value *value, enum yaml_kind kind)
{
    struct yaml_value *old = xcalloc(1, sizeof *old);

    *old = *value;
    *value = (struct yaml_value){.kind = kind, .line = OVERLAY_LINE, .key = old->key};
    old->key = NULL;
    yaml_value_free(old);
}

static void merge_array(struct yaml_value *below, json_object *array)
{
    json_object *places = json_new_object();
    bool by_group =
        below->kind == YAML_KIND_LIST && place_groups(places, below) && has_distinct_groups(array);

    if (!by_group)
        reset(below, YAML_KIND_LIST);
    merge_elements(below, array, by_group ? places : NULL);
    json_object_put(places);
}

/* json-c's own printing would write to the object, which another thread may be reading. */
static char *spell_scalar(json_object *scalar)
{
    switch (json_object_get_type(scalar)) {
    case json_type_string:
        return text_clean(json_object_get_string(scalar),
                          (size_t)json_object_get_string_len(scalar), SIZE_MAX);
    case json_type_int:
        return xasprintf("%" PRId64, json_object_get_int64(scalar));
    case json_type_double: /* always with a point, so that 2.0 is no integer */
        return xasprintf("%#g", json_object_get_double(scalar));
    case json_type_boolean:
        return xstrdup(json_object_get_boolean(scalar) ? "true" : "false");
    default:
        return xstrdup("null");
    }
}

static void merge(struct yaml_value *below, json_object *above)
{
    if (json_object_is_type(above, json_type_array)) {
        merge_array(below, above);
    } else if (json_object_is_type(above, json_type_object)) {
        if (below->kind != YAML_KIND_MAP)
            reset(below, YAML_KIND_MAP);
        merge_members(below, above, false);
    } else {
        reset(below, YAML_KIND_SCALAR);
        below->text = spell_scalar(above);
        below->plain = !json_object_is_type(above, json_type_string);
    }
}

/* Maps merge by key, and two lists of distinct groups by `group`. Anything else replaces, null too.
 * The package's type stays as it is. `config` is a map, and `overlay` an object that is only read.
 */
static void overlay_apply(struct yaml_value *config, json_object *overlay)
{
    merge_members(config, overlay, true);
}

const struct yaml_value *package_config_member(const struct yaml_value *map, const char *key)
{
    const struct yaml_value *member = yaml_member(map, key);

    return member && !yaml_is_null(member) ? member : NULL;
}

int64_t package_config_integer(const struct yaml_value *map, const char *key, int64_t fallback)
{
    int64_t integer;

    return scalar_to_integer(yaml_member(map, key), &integer) ? integer : fallback;
}

bool package_config_blame(int line, struct error *error)
{
    if (line == OVERLAY_LINE)
        return error_prefix(error, "the job's config");
    return error_prefix(error, "config.yml line %d", line);
}

static bool holds_config(const char *folder, const char *name)
{
    char *path = xasprintf("%s/%s/config.yml", folder, name);
    bool holds = !text_equal(name, "..") && file_size(path) >= 0;

    free(path);
    return holds;
}

static bool explain_absence(const char *folder, struct error *error)
{
    DIR *listing = opendir(folder);

    if (!listing)
        return error_errno(error, "cannot open %s", folder);
    error_set(error, "there is no config.yml at the root of the package; add one");
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (strcasecmp(entry->d_name, "config.yaml") == 0 ||
            strcasecmp(entry->d_name, "config.yml.txt") == 0 ||
            (strcasecmp(entry->d_name, "config.yml") == 0 && entry->d_type == DT_REG))
            error_set(error, "there is no config.yml; rename %s to that", entry->d_name);
        else if (holds_config(folder, entry->d_name))
            error_set(error,
                      "config.yml is in the folder %s/ and not at the root of the package; zip "
                      "what the folder holds, not the folder itself",
                      entry->d_name);
    }
    closedir(listing);
    return false;
}

static bool read_text(const char *folder, struct buffer *text, struct error *error)
{
    char *path = xasprintf("%s/config.yml", folder);
    int64_t size = file_size(path);
    bool ok;

    if (size < 0)
        ok = explain_absence(folder, error);
    else if (size > PACKAGE_MAX_CONFIG_BYTES)
        ok = error_set(error, "config.yml has %" PRId64 " bytes, and may have at most %" PRId64,
                       size, PACKAGE_MAX_CONFIG_BYTES);
    else
        ok = file_read(path, PACKAGE_MAX_CONFIG_BYTES, text, error);
    free(path);
    return ok;
}

static bool check_type(const struct yaml_value *config, const char *problem_type, int *line,
                       struct error *error)
{
    const struct yaml_value *type = package_config_member(config, "type");
    const struct yaml_value *format = package_config_member(config, "format");
    int64_t version = package_config_integer(config, "version", -1);

    *line = type ? type->line : format ? format->line : config->line;
    if (!type && (!format || version < 0))
        return error_set(error, "type is missing; add \"type: %s\"", problem_type);

    char *stated = type ? xstrdup(type->text) : xasprintf("%s@%" PRId64, format->text, version);
    bool ok =
        text_equal(stated, problem_type) ||
        error_set(
            error,
            "the package's type is \"%.80s\" and the problem's is \"%s\"; they must be the same",
            stated, problem_type);
    free(stated);
    return ok;
}

static bool check_group_is_new(const struct yaml_value *group, json_object *seen,
                               struct error *error)
{
    char *number = xasprintf("%" PRId64, package_config_integer(group, "group", 0));
    bool ok =
        !json_has(seen, number) || error_set(error, "group %s is declared twice; keep one", number);

    json_set_bool(seen, number, true);
    free(number);
    return ok;
}

static bool check_groups(const struct yaml_value *config, int *line, struct error *error)
{
    const struct yaml_value *groups = yaml_member(config, "groups");
    bool interactive = package_config_member(config, "interactor");
    json_object *seen = json_new_object();
    bool ok = groups->count > 0 || error_set(error, "groups is empty; declare at least one");

    *line = groups->line;
    for (size_t i = 0; ok && i < groups->count; i++) {
        const struct yaml_value *group = &groups->children[i];

        *line = group->line;
        if (!interactive && package_config_member(group, "tests"))
            ok = error_set(error, "groups[].tests needs an interactor; remove it, and the files in "
                                  "tests/ say which tests there are");
        else
            ok = check_group_is_new(group, seen, error);
    }
    json_object_put(seen);
    return ok;
}

static bool check_one_judge(const struct yaml_value *config, int *line, struct error *error)
{
    const struct yaml_value *interactor = package_config_member(config, "interactor");

    if (!interactor || !package_config_member(config, "checker"))
        return true;
    *line = interactor->line;
    return error_set(error, "there is both a checker and an interactor; keep one");
}

static bool check_rules(const struct yaml_value *config, int *line, struct error *error)
{
    return schema_check(config, line, error) && check_one_judge(config, line, error) &&
           check_groups(config, line, error);
}

static bool check_and_overlay(struct yaml_value *config, const char *problem_type,
                              json_object *overlay, struct error *error)
{
    int line;

    if (!check_rules(config, &line, error) || !check_type(config, problem_type, &line, error))
        return package_config_blame(line, error);
    if (!json_object_is_type(overlay, json_type_object))
        return true;
    overlay_apply(config, overlay);
    /* The file was in order, so the job is at fault even where the trouble shows in the file. */
    return check_rules(config, &line, error) || package_config_blame(OVERLAY_LINE, error);
}

struct yaml_value *package_config_read(const char *folder, const char *problem_type,
                                       json_object *overlay, struct error *error)
{
    struct buffer text = {0};
    int line;

    if (!read_text(folder, &text, error))
        return NULL;
    struct yaml_value *config = yaml_read(text.data, text.length, &line, error);
    buffer_clear(&text);
    if (!config)
        package_config_blame(line, error);
    else if (check_and_overlay(config, problem_type, overlay, error))
        return config;
    yaml_value_free(config);
    return NULL;
}
