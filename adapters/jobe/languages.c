#include "adapters/jobe/languages.h"

#include <string.h>

#include "protocol/base/json.h"
#include "protocol/base/text.h"

static const struct {
    const char *id;
    const char *tool;
} jobe_languages[] = {{"c", "gcc"}, {"cpp", "g++"}, {"python3", "python3"}};

static const char *tool_of(const char *judge_id)
{
    for (size_t i = 0; i < COUNT_OF(jobe_languages); i++)
        if (text_equal(judge_id, jobe_languages[i].id))
            return jobe_languages[i].tool;
    return NULL;
}

static bool is_same_standard(const struct language *a, const struct language *b)
{
    for (size_t i = 0; i < COUNT_OF(a->flags); i++)
        if (!text_equal(a->flags[i], b->flags[i]))
            return false;
    return a->family == b->family;
}

const struct language *jobe_choose_language(const struct backend_language *wanted)
{
    const struct language *language = wanted->language;

    if (language && language->unofficial)
        return language->build_line ? language : NULL;
    if (!language || !wanted->judge_id)
        return language;
    for (size_t i = 0; i < official_language_count; i++) {
        const struct language *other = &official_languages[i];

        if (is_same_standard(language, other) && text_equal(other->tool, tool_of(wanted->judge_id)))
            return other;
    }
    return NULL;
}

/* A tool that is given by its path is left to the language's own probe. */
const char *jobe_compiler(const struct survey *survey, const struct language *language)
{
    if (!language->unofficial)
        return json_member_string(survey->compilers, language->id);
    if (!language->tool)
        return language->label;
    if (strchr(language->tool, '/') || string_list_has(&survey->commands, language->tool))
        return language->tool;
    return NULL;
}
