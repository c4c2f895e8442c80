#include "gateway/cli/doctor/scoring_check.h"

#include "gateway/cli/doctor/findings.h"
#include "protocol/base/text.h"

/* A remote problem names its backend or group, so only a group can share one. */
static const char *find_shared_type(const struct backend_config *a, const struct backend_config *b)
{
    for (size_t i = 0; i < a->problem_types.count; i++) {
        const char *type = a->problem_types.items[i];

        if (string_list_has(&b->problem_types, type) &&
            (!text_equal(type, REMOTE_TYPE) || text_equal(a->group, b->group)))
            return type;
    }
    return NULL;
}

static const char *find_shared_language(const struct backend_check *a, const struct backend *b)
{
    const struct backend_config *of_a = backend_config(a->backend), *of_b = backend_config(b);

    if (!of_a->language_count)
        return of_b->language_count ? of_b->languages[0].id : "any language";
    for (size_t i = 0; i < of_a->language_count; i++)
        if (a->languages[i] != CONDITION_ABSENT &&
            (!of_b->language_count || backend_language(b, of_a->languages[i].id)))
            return of_a->languages[i].id;
    return NULL;
}

/* True if it has had something to say. */
static bool compare_scoring(const struct backend *grader, const struct backend_check *other,
                            json_object *findings)
{
    const struct backend_config *own = backend_config(grader),
                                *theirs = backend_config(other->backend);
    const char *type = find_shared_type(own, theirs);
    const char *language = find_shared_language(other, grader);

    if (!type || !language || own->shadow || theirs->shadow || theirs->checkers_only ||
        backend_scoring(other->backend) != SCORING_BY_GATEWAY)
        return false;
    findings_warning(
        findings, own->name, "have it answer with `tests`, or set `priority` to choose the kind",
        "it %s for itself, and shares %s in %s with %s, whose tests the gateway scores. So that a "
        "source always gets the same score, a problem's jobs all go to the same kind of backend: "
        "that of %s",
        backend_scoring(grader) == SCORING_OWN ? "scores" : "may score", type, language,
        theirs->name,
        backend_decides_scoring_before(grader, other->backend) ? own->name : theirs->name);
    return true;
}

void scoring_check(const struct backend_check *checks, size_t count, json_object *findings)
{
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < count && backend_scoring(checks[i].backend) != SCORING_BY_GATEWAY;
             k++)
            if (compare_scoring(checks[i].backend, &checks[k], findings))
                break;
}
