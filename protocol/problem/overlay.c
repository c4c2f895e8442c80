/* The overlay joins the YAML tree, and not the other way round, so that values keep their lines and
 * a large file stays small in memory. JSON objects serve as hash tables, which keeps it linear. */
#include "protocol/problem/overlay.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "protocol/base/text.h"
#include "protocol/problem/scalar.h"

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

void overlay_apply(struct yaml_value *config, json_object *overlay)
{
    merge_members(config, overlay, true);
}
