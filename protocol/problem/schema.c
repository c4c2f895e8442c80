#include "protocol/problem/schema.h"

#include <string.h>

#include "protocol/base/text.h"
#include "protocol/problem/archive.h"
#include "protocol/problem/package.h"
#include "protocol/problem/package_config.h"

#define DIGITS "0123456789"

static const char *plain_text(const struct yaml_value *value)
{
    return value && value->plain ? value->text : "";
}

static const char *after_sign(const char *text)
{
    return text + (text[0] == '+' || text[0] == '-');
}

static bool is_one_of(const char *text, const char *lower, const char *mixed, const char *upper)
{
    return text_equal(text, lower) || text_equal(text, mixed) || text_equal(text, upper);
}

bool scalar_to_integer(const struct yaml_value *value, int64_t *integer)
{
    const char *text = plain_text(value);

    if (text_is_made_of(after_sign(text), DIGITS, SIZE_MAX))
        *integer = strtoll(text, NULL, 10);
    else if (strncmp(text, "0x", 2) == 0 &&
             text_is_made_of(text + 2, DIGITS "abcdefABCDEF", SIZE_MAX))
        *integer = strtoll(text + 2, NULL, 16);
    else if (strncmp(text, "0o", 2) == 0 && text_is_made_of(text + 2, "01234567", SIZE_MAX))
        *integer = strtoll(text + 2, NULL, 8);
    else
        return false;
    return true;
}

static bool is_decimal(const char *text)
{
    char *end;

    /* The alphabet keeps out what only strtod() knows: "nan", "infinity" and hexadecimal. */
    if (!text_is_made_of(text, DIGITS "+-.eE", SIZE_MAX))
        return false;
    (void)strtod(text, &end);
    return !*end;
}

/* An integer is a number too. */
static bool scalar_is_number(const struct yaml_value *value)
{
    const char *text = plain_text(value);
    int64_t integer;

    return scalar_to_integer(value, &integer) || is_decimal(text) ||
           is_one_of(after_sign(text), ".inf", ".Inf", ".INF") ||
           is_one_of(text, ".nan", ".NaN", ".NAN");
}

static bool scalar_is_boolean(const struct yaml_value *value)
{
    const char *text = plain_text(value);

    return is_one_of(text, "true", "True", "TRUE") || is_one_of(text, "false", "False", "FALSE");
}

enum shape_kind {
    SHAPE_TEXT,
    SHAPE_FILE_NAME,
    SHAPE_INTEGER,
    SHAPE_NUMBER,
    SHAPE_BOOLEAN,
    SHAPE_LIST,
    SHAPE_MAP,    /* with any keys */
    SHAPE_RECORD, /* with known keys */
};

enum presence {
    REQUIRED,
    OPTIONAL,
    NULLABLE, /* optional, and null means the same as left out */
};

struct field {
    const char *key;
    enum presence presence;
    const struct shape *shape;
};

struct shape {
    enum shape_kind kind;
    const char *description;
    int64_t least;
    int64_t most;
    const struct shape *element;
    const struct field *fields; /* a NULL key ends them */
};

/* clang-format off */
#define INTEGER(from, to, words) {SHAPE_INTEGER, words, .least = (from), .most = (to)}
#define LIST_OF(shape) {SHAPE_LIST, "a list", .element = &(shape)}
#define RECORD(...) {SHAPE_RECORD, "a map", .fields = (const struct field[]){__VA_ARGS__, {0}}}

static const struct shape text = {SHAPE_TEXT, .description = "a text"};
static const struct shape file_name = {SHAPE_FILE_NAME, .description = "the name of a file"};
static const struct shape number = {SHAPE_NUMBER, .description = "a number"};
static const struct shape boolean = {SHAPE_BOOLEAN, .description = "true or false"};
static const struct shape texts = LIST_OF(text);

static const struct shape count = INTEGER(0, UINT32_MAX, "a whole number from 0 to 4294967295");
static const struct shape amount = INTEGER(0, INT64_MAX, "a whole number from 0 up");
static const struct shape test_count = INTEGER(0, 26, "a whole number from 0 to 26");
static const struct shape time_limit =
    INTEGER(1, PACKAGE_MAX_TIME_MS, "a whole number of milliseconds from 1 to 86400000 (a day)");
static const struct shape memory_limit =
    INTEGER(1, PACKAGE_MAX_MEMORY_BYTES, "a whole number of bytes from 1 to 1099511627776 (1 TiB)");

static const struct shape limits = RECORD(
    {"timeMs",      REQUIRED, &time_limit},
    {"memoryBytes", REQUIRED, &memory_limit});

static const struct shape some_limits = RECORD(
    {"timeMs",      NULLABLE, &time_limit},
    {"memoryBytes", NULLABLE, &memory_limit});
static const struct shape overrides = {SHAPE_MAP, "a map", .element = &some_limits};

static const struct shape group = RECORD(
    {"group",    REQUIRED, &count},
    {"points",   REQUIRED, &count},
    {"examples", OPTIONAL, &boolean},
    {"limits",   NULLABLE, &some_limits},
    {"tests",    NULLABLE, &test_count});
static const struct shape groups = LIST_OF(group);

static const struct shape program = RECORD(
    {"source",   REQUIRED, &file_name},
    {"language", REQUIRED, &text});
static const struct shape programs = LIST_OF(program);

static const struct shape rule = RECORD(
    {"factor",  OPTIONAL, &number},
    {"add",     OPTIONAL, &number},
    {"roundTo", OPTIONAL, &number});

static const struct shape measurement = RECORD(
    {"group",       REQUIRED, &count},
    {"language",    NULLABLE, &text},
    {"timeMs",      REQUIRED, &amount},
    {"memoryBytes", NULLABLE, &amount});
static const struct shape measurements = LIST_OF(measurement);

static const struct shape calibration = RECORD(
    {"time",     NULLABLE, &rule},
    {"memory",   NULLABLE, &rule},
    {"measured", OPTIONAL, &measurements},
    {"at",       NULLABLE, &text},
    {"runner",   NULLABLE, &text});

static const struct shape document = RECORD(
    {"type",                  NULLABLE, &text},
    {"format",                NULLABLE, &text},
    {"version",               NULLABLE, &count},
    {"limits",                REQUIRED, &limits},
    {"overrideLimits",        OPTIONAL, &overrides},
    {"languages",             OPTIONAL, &texts},
    {"groups",                REQUIRED, &groups},
    {"checker",               NULLABLE, &program},
    {"interactor",            NULLABLE, &program},
    {"modelSolution",         NULLABLE, &program},
    {"modelSolutions",        OPTIONAL, &programs},
    {"calibration",           NULLABLE, &calibration},
    {"extraCompilationFiles", OPTIONAL, &texts});
/* clang-format on */

static bool check(const struct yaml_value *value, const struct shape *shape, const char *path,
                  int *line, struct error *error);

/* In the file any scalar will do for a text, such as a date. JSON says what is one. */
static bool is_text(const struct yaml_value *value)
{
    return value->kind == YAML_KIND_SCALAR && !(value->plain && value->line == OVERLAY_LINE);
}

/* A key with nothing after it is an empty list or map. */
static bool is_container(const struct yaml_value *value, enum yaml_kind kind)
{
    return value->kind == kind || (value->plain && !value->text[0]);
}

static bool has_shape(const struct yaml_value *value, const struct shape *shape)
{
    int64_t integer;

    switch (shape->kind) {
    case SHAPE_TEXT:
    case SHAPE_FILE_NAME:
        return is_text(value);
    case SHAPE_INTEGER:
        return scalar_to_integer(value, &integer) && integer >= shape->least &&
               integer <= shape->most;
    case SHAPE_NUMBER:
        return scalar_is_number(value);
    case SHAPE_BOOLEAN:
        return scalar_is_boolean(value);
    case SHAPE_LIST:
        return is_container(value, YAML_KIND_LIST);
    default:
        return is_container(value, YAML_KIND_MAP);
    }
}

static bool refuse_shape(const struct yaml_value *value, const struct shape *shape,
                         const char *path, struct error *error)
{
    const char *name = path[0] ? path : "the document";

    if (value->kind != YAML_KIND_SCALAR)
        return error_set(error, "%s must be %s, not a %s", name, shape->description,
                         value->kind == YAML_KIND_LIST ? "list" : "map");
    if (!value->plain)
        return error_set(error, "%s must be %s, not the text \"%.60s\"", name, shape->description,
                         value->text);
    return error_set(error, "%s must be %s, not %.60s", name, shape->description,
                     value->text[0] ? value->text : "empty");
}

static const char *dot_after(const char *path)
{
    return path[0] ? "." : "";
}

static bool check_child(const struct yaml_value *child, const struct shape *shape,
                        const char *parent, int *line, struct error *error)
{
    char *path = child->key ? xasprintf("%s%s%.60s", parent, dot_after(parent), child->key)
                            : xasprintf("%s[]", parent);
    bool ok = check(child, shape, path, line, error);

    free(path);
    return ok;
}

static bool refuse_key(const char *key, const struct field *fields, const char *path,
                       struct error *error)
{
    struct string_list keys = {0};

    for (const struct field *field = fields; field->key; field++)
        string_list_add(&keys, field->key);
    char *known = string_list_join(&keys, ", ");
    error_set(error, "unknown key %s%s%.60s; the keys here are %s", path, dot_after(path), key,
              known);
    free(known);
    string_list_clear(&keys);
    return false;
}

static bool check_member(const struct yaml_value *member, const struct field *fields,
                         const char *path, int *line, struct error *error)
{
    for (const struct field *field = fields; field->key; field++)
        if (text_equal(field->key, member->key))
            return (field->presence == NULLABLE && yaml_is_null(member)) ||
                   check_child(member, field->shape, path, line, error);
    *line = member->line;
    return refuse_key(member->key, fields, path, error);
}

static bool check_record(const struct yaml_value *record, const struct field *fields,
                         const char *path, int *line, struct error *error)
{
    for (size_t i = 0; i < record->count; i++)
        if (!check_member(&record->children[i], fields, path, line, error))
            return false;
    *line = record->line;
    for (const struct field *field = fields; field->key; field++)
        if (field->presence == REQUIRED && !yaml_member(record, field->key))
            return error_set(error, "%s%s%s is missing; add it as %s", path, dot_after(path),
                             field->key, field->shape->description);
    return true;
}

static bool check(const struct yaml_value *value, const struct shape *shape, const char *path,
                  int *line, struct error *error)
{
    *line = value->line;
    if (!has_shape(value, shape))
        return refuse_shape(value, shape, path, error);
    if (shape->kind == SHAPE_FILE_NAME)
        return archive_check_name(value->text, error) || error_prefix(error, "%s", path);
    if (shape->kind == SHAPE_RECORD)
        return check_record(value, shape->fields, path, line, error);
    for (size_t i = 0; shape->element && i < value->count; i++)
        if (!check_child(&value->children[i], shape->element, path, line, error))
            return false;
    return true;
}

bool schema_check(const struct yaml_value *config, int *line, struct error *error)
{
    return check(config, &document, "", line, error);
}
