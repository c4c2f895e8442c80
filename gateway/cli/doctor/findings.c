#include "gateway/cli/doctor/findings.h"

#include "protocol/base/text.h"

static PRINTF_LIKE(5, 0) void add(json_object *findings, const char *level, const char *subject,
                                  const char *remedy, const char *format, va_list arguments)
{
    json_object *finding = json_new_object();
    struct error message;

    error_vset(&message, format, arguments);
    json_set_string(finding, "level", level);
    json_set_string(finding, "subject", subject);
    json_set_string(finding, "message", message.text);
    json_set_string(finding, "remedy", remedy);
    json_append(findings, finding);
}

void findings_problem(json_object *findings, const char *subject, const char *remedy,
                      const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    add(findings, "problem", subject, remedy, format, arguments);
    va_end(arguments);
}

void findings_warning(json_object *findings, const char *subject, const char *remedy,
                      const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    add(findings, "warning", subject, remedy, format, arguments);
    va_end(arguments);
}

bool findings_have_problem(json_object *findings)
{
    for (size_t i = 0; i < json_object_array_length(findings); i++) {
        json_object *finding = json_object_array_get_idx(findings, i);

        if (text_equal(json_member_string(finding, "level"), "problem"))
            return true;
    }
    return false;
}
