#include "gateway/evaluate/remote.h"

#include <inttypes.h>

#include "adapters/shared/scorecard.h"
#include "protocol/base/buffer.h"
#include "protocol/base/text.h"
#include "protocol/problem/package.h"

struct remote remote_read(const struct submission *submission)
{
    json_object *object =
        json_member(submission->problem_version_props, "remote", json_type_object);
    int64_t number;

    if (!object)
        object = json_member(submission->config, "remote", json_type_object);
    const char *problem = json_member_string(object, "problem");

    return (struct remote){.judge = json_member_string(object, "judge"),
                           .problem = json_member_int(object, "problem", &number)
                                          ? xasprintf("%" PRId64, number)
                                          : xstrdup(problem && *problem ? problem : NULL)};
}

void remote_clear(struct remote *remote)
{
    text_replace(&remote->problem, NULL);
}

static void list_languages(json_object *config, struct string_list *allowed)
{
    json_object *list = json_member(config, "languages", json_type_array);

    for (size_t i = 0; list && i < json_object_array_length(list); i++) {
        json_object *item = json_object_array_get_idx(list, i);

        if (json_object_is_type(item, json_type_string))
            string_list_add(allowed, json_object_get_string(item));
    }
}

static bool allows(const struct string_list *allowed, const char *id)
{
    const struct language *official = language_find(id);

    return allowed->count == 0 || string_list_has(allowed, id) ||
           (official && (string_list_has(allowed, official->id) ||
                         string_list_has(allowed, official->family->name)));
}

/* The Server takes any language, so the problem's list binds only if the Runner sees to it. */
static bool refuse_language(const struct submission *submission, struct result *result)
{
    const struct language *official = language_find(submission->language);
    struct string_list allowed = {0};
    struct error error;

    list_languages(submission->config, &allowed);
    bool refused = !allows(&allowed, submission->language);
    if (refused) {
        char *list = string_list_join(&allowed, ", ");
        char *log = xasprintf("This problem does not accept %s. It accepts: %s.",
                              official ? official->label : submission->language, list);

        scorecard_conclude(&(struct scorecard){.reason = REASON_POLICY_VIOLATION,
                                               .max_score = 1,
                                               .time_ms = -1,
                                               .compiler_log = log},
                           result, &error);
        free(log);
        free(list);
    }
    string_list_clear(&allowed);
    return refused;
}

bool remote_refuse(const struct submission *submission, struct result *result)
{
    return text_equal(submission->problem_type, REMOTE_TYPE) && submission->language &&
           refuse_language(submission, result);
}
