#include "protocol/problem/package_config.h"

#include <dirent.h>
#include <inttypes.h>
#include <strings.h>

#include "protocol/base/file.h"
#include "protocol/base/text.h"
#include "protocol/problem/overlay.h"
#include "protocol/problem/package.h"
#include "protocol/problem/scalar.h"
#include "protocol/problem/schema.h"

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
