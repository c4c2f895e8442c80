#include "adapters/command/answer.h"

#include <inttypes.h>
#include <math.h>

#include "protocol/base/text.h"

bool answer_require(json_object *object, const char *name, struct error *error)
{
    return json_has(object, name) || error_set(error, "\"%s\" is missing", name);
}

bool answer_text(json_object *object, const char *name, size_t limit, char **text,
                 struct error *error)
{
    if (!json_has(object, name))
        return true;
    *text = json_member_text(object, name, limit);
    return *text || error_set(error, "\"%s\" is not a string", name);
}

bool answer_id(json_object *object, const char *name, char **id, struct error *error)
{
    int64_t number;

    if (!json_has(object, name))
        return true;
    if (json_member_int(object, name, &number)) {
        *id = xasprintf("%" PRId64, number);
        return true;
    }
    *id = json_member_text(object, name, ANSWER_ID_BYTES);
    return (*id && **id && text_equal(*id, json_member_string(object, name))) ||
           error_set(error, "\"%s\" is not a UTF-8 text of 1 to %d bytes", name, ANSWER_ID_BYTES);
}

bool answer_number(json_object *object, const char *name, double *number, struct error *error)
{
    return !json_has(object, name) || json_member_number(object, name, number) ||
           error_set(error, "\"%s\" is not a number", name);
}

bool answer_code(json_object *object, const char *name, int min, int max, int *code,
                 struct error *error)
{
    int64_t number;

    if (!json_has(object, name))
        return true;
    if (!json_member_int(object, name, &number) || number < min || number > max)
        return error_set(error, "\"%s\" is not a whole number from %d to %d", name, min, max);
    *code = (int)number;
    return true;
}

bool answer_amount(json_object *object, const char *name, int64_t max, int64_t *amount,
                   struct error *error)
{
    double number;

    if (!json_has(object, name))
        return true;
    if (!json_member_number(object, name, &number) || number < 0 || number > (double)max)
        return error_set(error, "\"%s\" is not a number from 0 to %" PRId64, name, max);
    *amount = (int64_t)ceil(number);
    return true;
}
