#include "gateway/export/lookup.h"

#include "protocol/base/text.h"
#include "protocol/problem/package.h"

const char *lookup_type(const struct backend_config *grader)
{
    const struct string_list *served = &grader->problem_types;
    const char *type = origin_problem_type(grader);

    return string_list_has(served, type) || !served->count ? type : served->items[0];
}

static json_object *find_props(struct origin *origin, const char *problem, struct error *error)
{
    struct catalog catalog = {0};
    json_object *props = NULL;

    if (origin_reach(origin, error) && origin_list(origin, &catalog, error)) {
        for (size_t i = 0; i < catalog.count && !props; i++)
            if (text_equal(catalog.entries[i].id, problem))
                props = json_object_get(catalog.entries[i].props);
        if (!props)
            error_set(error, "%s has no problem \"%s\"", origin->config->name, problem);
    }
    catalog_clear(&catalog);
    return props;
}

json_object *lookup_props(const struct config *config, const struct backend_config *grader,
                          const char *judge, const char *problem, const char *folder,
                          struct error *error)
{
    struct foreground foreground;
    struct origin origin;

    if (text_equal(origin_problem_type(grader), REMOTE_TYPE))
        return origin_remote_props(lookup_type(grader), judge, problem);
    foreground_open(&foreground);
    origin_open(&origin, &foreground, config, grader, folder);
    json_object *props = find_props(&origin, problem, error);

    origin_close(&origin);
    foreground_close(&foreground);
    return props;
}
