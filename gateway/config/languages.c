#include "gateway/config/languages.h"

#include <limits.h>
#include <string.h>

#include "gateway/config/description.h"
#include "gateway/config/probes.h"
#include "gateway/config/settings.h"
#include "protocol/base/text.h"

#define ID_LENGTH 64

static const struct setting settings[] = {
    {"id", SETTING_TEXT, MEMBER(backend_language, judge_id)},
    {"file", SETTING_TEXT, MEMBER(backend_language, file_name), .max = NAME_MAX},
    {0},
};

static char *resolve(const struct entry *entry, const char *id,
                     const struct backend_config *backend)
{
    const struct language *official = language_find(id);

    if (official)
        id = official->id;
    else if (text_is_blank(id) || text_utf16_length(id) > ID_LENGTH)
        entry_report(entry, "use the id that AlgoJudge has for the language",
                     "is not an id of 1 to %d characters", ID_LENGTH);

    for (size_t i = 0; i < backend->language_count; i++) {
        if (text_equal(backend->languages[i].id, id)) {
            entry_report(entry, "remove one of them", "lists %s a second time", id);
            break;
        }
    }
    return xstrdup(id);
}

static bool is_file_name(const char *text)
{
    return !strchr(text, '/') && !text_equal(text, ".") && !text_equal(text, "..");
}

static void read_map(const struct entry *map, struct backend_language *language,
                     struct language_description *description)
{
    struct entry file = entry_member(map, "file");
    struct string_list known = {0};

    settings_read(map, settings, language, &known);
    if (description)
        settings_read(map, description_settings, description, &known);
    else
        settings_refuse(map, description_settings, "an executor's unofficial language", &known);
    entry_reject_unknown_keys(map, &known);
    string_list_clear(&known);
    if (language->file_name && !is_file_name(language->file_name))
        entry_report(&file, "write a name without a folder, such as Main.java",
                     "\"%s\" is not a file's name", language->file_name);
}

/* `description` is NULL for a language that takes none. */
static void read_translation(const struct entry *entry, struct backend_language *language,
                             struct language_description *description)
{
    if (!entry_is_given(entry))
        return;
    if (entry->value->kind == YAML_KIND_SCALAR)
        language->judge_id = entry_text(entry, 0);
    else if (entry_expect(entry, YAML_KIND_MAP,
                          "write the judge's id, or a map, as in {id: 62, file: Main.java}"))
        read_map(entry, language, description);
}

static void take_official(struct backend_language *language, const struct language *official)
{
    language->language = official;
    language->probe_source = probe_source_for(official->family);
}

static void add_language(const struct entry *item, struct backend_config *backend)
{
    const char *key = item->value->key;
    char *id = key ? xstrdup(key) : entry_text(item, 0);
    struct backend_language *language = &backend->languages[backend->language_count];
    struct language_description *description = NULL;

    if (!id)
        return;
    language->id = resolve(item, id, backend);
    if (backend->kind == ADAPTER_EXECUTOR && language_find(id))
        take_official(language, language_find(id));
    else if (backend->kind == ADAPTER_EXECUTOR)
        description = &backend->descriptions[backend->language_count];
    if (key)
        read_translation(item, language, description);
    if (description)
        description_complete(item, description, language);
    backend->language_count++;
    free(id);
}

static void make_room(struct backend_config *backend, size_t count)
{
    backend->languages = xcalloc(count, sizeof *backend->languages);
    backend->descriptions = xcalloc(count, sizeof *backend->descriptions);
}

static void add_official_languages(struct backend_config *backend)
{
    make_room(backend, official_language_count);
    backend->language_count = official_language_count;
    for (size_t i = 0; i < official_language_count; i++) {
        backend->languages[i].id = xstrdup(official_languages[i].id);
        take_official(&backend->languages[i], &official_languages[i]);
    }
}

void languages_read(const struct entry *entry, struct backend_config *backend)
{
    if (!entry_is_given(entry)) {
        if (backend->kind == ADAPTER_EXECUTOR)
            add_official_languages(backend);
        return;
    }
    if (!entry_expect(entry, entry->value->kind == YAML_KIND_MAP ? YAML_KIND_MAP : YAML_KIND_LIST,
                      "write a list, as in [cpp17-gcc, python3], or a map, as in {cpp17-gcc: cpp}"))
        return;
    if (entry->value->count == 0) {
        entry_report(entry, "list some, or remove the key to take them all", "is empty");
        return;
    }

    backend->lists_languages = true;
    make_room(backend, entry->value->count);
    for (size_t i = 0; i < entry->value->count; i++) {
        struct entry item = entry_child(entry, i);

        add_language(&item, backend);
    }
}

void languages_clear(struct backend_config *backend)
{
    for (size_t i = 0; i < backend->language_count; i++) {
        free(backend->languages[i].id);
        settings_clear(settings, &backend->languages[i]);
        description_clear(&backend->descriptions[i]);
    }
    free(backend->languages);
    free(backend->descriptions);
}
