#include "protocol/runner/result.h"

#include <string.h>

#include "protocol/base/text.h"

void result_fail(struct result *result, const char *format, ...)
{
    struct error reason;
    va_list arguments;

    va_start(arguments, format);
    error_vset(&reason, format, arguments);
    va_end(arguments);
    result_clear(result);
    result->failure_reason = xstrdup(reason.text);
}

/* The Server measures `extra` in its own spelling, with a six-byte escape for each UTF-16 unit
 * that is not plain ASCII or means something in HTML. This errs on the long side. */
static size_t size_on_server(json_object *extra)
{
    size_t size = 0;

    for (const char *at = json_print(extra); *at; at++) {
        unsigned char byte = (unsigned char)*at;

        if (byte >= 0xF0)
            size += 12;
        else if (byte >= 0xC0 || byte == 0x7F || strchr("<>&'+`", byte))
            size += 6;
        else if (byte < 0x80)
            size += byte == '\\' ? 5 : 1;
    }
    return size;
}

bool result_check(const struct result *result, struct error *error)
{
    if (text_is_blank(result->verdict))
        return error_set(error, "the verdict is empty");
    if (text_utf16_length(result->verdict) > RESULT_VERDICT_LENGTH)
        return error_set(error, "the verdict is longer than %d characters", RESULT_VERDICT_LENGTH);
    if (result->score < 0 || result->score > result->max_score)
        return error_set(error, "the score %g is not between 0 and the maximum, %g", result->score,
                         result->max_score);
    if (result->extra && size_on_server(result->extra) > RESULT_EXTRA_BYTES)
        return error_set(error, "\"extra\" is larger than %d bytes", RESULT_EXTRA_BYTES);
    return true;
}

json_object *result_to_report(const struct result *result)
{
    json_object *report = json_new_object();

    if (result->failure_reason) {
        json_set_bool(report, "infrastructureFailure", true);
        json_set_string(report, "failureReason", result->failure_reason);
        return report;
    }
    json_set_string(report, "verdict", result->verdict);
    json_set_number(report, "score", result->score);
    json_set_number(report, "maxScore", result->max_score);
    json_set_string(report, "runnerVersion", "aj-gateway " AJ_VERSION);
    if (result->extra && json_object_object_length(result->extra) > 0)
        json_set(report, "extra", json_object_get(result->extra));
    return report;
}

void result_clear(struct result *result)
{
    free(result->failure_reason);
    free(result->verdict);
    free(result->log);
    free(result->details);
    json_object_put(result->extra);
    *result = (struct result){0};
}
