#include "gateway/console/cells.h"

const char *cell_text(json_object *object, const char *name)
{
    const char *text = json_member_string(object, name);

    return text ? text : "";
}

int64_t cell_number(json_object *object, const char *name)
{
    int64_t number = 0;

    json_member_int(object, name, &number);
    return number;
}

bool cell_flag(json_object *object, const char *name)
{
    bool value = false;

    return json_member_bool(object, name, &value) && value;
}

struct time_text cell_age(json_object *object, const char *name)
{
    int64_t ms = clock_wall_ms() - cell_number(object, name);

    return clock_format_duration(ms < SECOND_MS ? SECOND_MS : ms - ms % SECOND_MS);
}

size_t cell_count(json_object *object, const char *list)
{
    json_object *array = json_member(object, list, json_type_array);

    return array ? json_object_array_length(array) : 0;
}

json_object *cell_item(json_object *object, const char *list, size_t index)
{
    json_object *array = json_member(object, list, json_type_array);

    return array ? json_object_array_get_idx(array, index) : NULL;
}

void cells_add(struct string_list *cells, const char *const *texts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        string_list_add(cells, texts[i]);
}
