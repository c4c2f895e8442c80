#include "gateway/config/languages.h"

#include <limits.h>
#include <string.h>

#include "gateway/config/settings.h"
#include "gateway/config/suggest.h"
#include "protocol/base/file.h"
#include "protocol/base/text.h"

/* A language that the official Runner lacks: a built-in one, or one modelled on another, with what
 * the configuration says about it. It owns what a `backend_language` points to. */
struct language_description {
    /* From the configuration; each may be NULL. */
    char *label;
    char *build_line;
    char *start_line;
    char *probe_path;

    struct language language;
    struct language_family family;
    char *shown_path;
    char *probe_source;
};

/* The bundled programs by which the gateway checks that an executor really has a language. */
extern const char probe_source_c[], probe_source_cpp[], probe_source_cs[], probe_source_go[],
    probe_source_java[], probe_source_js[], probe_source_kt[], probe_source_pas[],
    probe_source_php[], probe_source_python[], probe_source_py2[], probe_source_rb[],
    probe_source_rs[];

static const struct {
    const char *family;
    const char *source;
} probes[] = {
    {"c", probe_source_c},           {"cpp", probe_source_cpp},     {"csharp", probe_source_cs},
    {"go", probe_source_go},         {"java", probe_source_java},   {"javascript", probe_source_js},
    {"kotlin", probe_source_kt},     {"pascal", probe_source_pas},  {"php", probe_source_php},
    {"python", probe_source_python}, {"python2", probe_source_py2}, {"ruby", probe_source_rb},
    {"rust", probe_source_rs},
};

const char *probe_source_for(const struct language_family *family)
{
    for (size_t i = 0; i < COUNT_OF(probes); i++)
        if (text_equal(probes[i].family, family->name))
            return probes[i].source;
    return NULL;
}

#define LABEL_LENGTH 64
#define MAX_PROBE_BYTES (64 * KIB)
#define PROBE_REMEDY \
    "name a source file in this language, whose program reads all of its standard input and " \
    "prints the sum of the bytes as one decimal number"

/* The keys of a language's map that fill the first three members of its description. */
static const struct setting description_settings[] = {
    {"label", SETTING_TEXT, MEMBER(language_description, label), .max = LABEL_LENGTH},
    {"build", SETTING_TEXT, MEMBER(language_description, build_line)},
    {"start", SETTING_TEXT, MEMBER(language_description, start_line)},
    {0},
};

/* A grader takes this one too. */
static const struct setting probe_settings[] = {
    {"probe", SETTING_FILE, MEMBER(language_description, probe_path)},
    {0},
};

static void reject_unknown(const struct config_entry *entry, const char *id)
{
    struct string_list known = {0};

    for (size_t i = 0; i < official_language_count; i++)
        string_list_add(&known, official_languages[i].id);
    for (size_t i = 0; i < unofficial_language_count; i++)
        string_list_add(&known, unofficial_languages[i].id);

    struct error remedy = suggest_language(id, &known);
    error_write(&remedy, "%s (any other id needs a \"file:\", as in {java17: {file: Main.java}})",
                remedy.text);
    entry_report(entry, remedy.text, "\"%s\" is not a language that an executor can run", id);
    string_list_clear(&known);
}

static void check_file_name(const struct config_entry *entry, const char *file_name)
{
    struct config_entry file = entry_member(entry, "file");

    if (!text_is_made_of(file_name, TEXT_ALPHANUMERIC "._+-", NAME_MAX))
        entry_report(&file, "use letters, digits, dots, underscores, pluses and dashes",
                     "\"%s\" is not fit for a command line", file_name);
}

static void describe_family(struct language_description *description, const struct language *model,
                            const struct backend_language *target)
{
    struct language_family *family = &description->family;

    if (model)
        *family = *model->family;
    else
        *family = (struct language_family){.name = target->id,
                                           .extensions = {strrchr(target->file_name, '.')}};
    if (target->file_name) {
        description->shown_path = xasprintf("/src/%s", target->file_name);
        family->file_name = target->file_name;
        family->shown_path = description->shown_path;
    }
}

static char *build_line_for(const char *file_name, const struct language *model)
{
    const char *usual = model->family->file_name;
    const char *rest = model->build_line;
    struct buffer line = {0};

    for (const char *found; (found = strstr(rest, usual)); rest = found + strlen(usual))
        buffer_printf(&line, "%.*s%s", (int)(found - rest), rest, file_name);
    buffer_add_text(&line, rest);
    return buffer_take(&line);
}

static void inherit_lines(struct language_description *description, const struct language *model)
{
    if (!description->build_line) {
        description->build_line = build_line_for(description->family.file_name, model);
        description->language.tool = model->tool;
    }
    if (!description->start_line) {
        description->start_line = xstrdup(model->start_line);
        description->language.runtime = model->runtime;
    }
}

static void check_lines(const struct config_entry *entry,
                        const struct language_description *description)
{
    if (!description->build_line != !description->start_line)
        entry_report(entry, "give both, or neither for a judge that has the language itself",
                     "has only one of \"build\" and \"start\"");
}

static char *read_probe(const struct config_entry *entry, const char *path)
{
    struct buffer source = {0};
    struct error error;

    if (!file_read(path, MAX_PROBE_BYTES, &source, &error))
        entry_report(entry, PROBE_REMEDY, "is unusable: %s", error.text);
    else if (source.length == 0 || strlen(buffer_text(&source)) != source.length)
        entry_report(entry, PROBE_REMEDY, "%s is empty, or is not text", path);
    return buffer_take(&source);
}

static const char *choose_probe(const struct config_entry *entry,
                                struct language_description *description,
                                const struct language *model)
{
    struct config_entry probe = entry_member(entry, "probe");

    if (description->probe_path)
        description->probe_source = read_probe(&probe, description->probe_path);
    else if (model)
        return probe_source_for(model->family);
    else if (!entry_is_given(&probe))
        entry_report(&probe, PROBE_REMEDY, "is missing, and none is bundled for a file like %s",
                     description->family.file_name);
    return description->probe_source;
}

/* Sets `language` and `probe_source` of `target`, whose id is not an official one. */
static void description_complete(const struct config_entry *entry,
                                 struct language_description *description,
                                 struct backend_language *target)
{
    const struct language *model = language_find_unofficial(target->id);
    struct language *language = &description->language;

    if (!model && !target->file_name) {
        reject_unknown(entry, target->id);
        return;
    }
    if (!description->label)
        description->label = xstrdup(model ? model->label : target->id);
    if (!model)
        model = language_find_model(target->file_name);
    if (target->file_name)
        check_file_name(entry, target->file_name);

    describe_family(description, model, target);
    if (model)
        inherit_lines(description, model);
    check_lines(entry, description);
    language->id = target->id;
    language->label = description->label;
    language->family = &description->family;
    language->build_line = description->build_line;
    language->start_line = description->start_line;
    language->unofficial = true;
    target->language = language;
    target->probe_source = choose_probe(entry, description, model);
}

static void description_clear(struct language_description *description)
{
    settings_clear(description_settings, description);
    settings_clear(probe_settings, description);
    free(description->shown_path);
    free(description->probe_source);
}

#define ID_LENGTH 64

static const struct setting settings[] = {
    {"id", SETTING_TEXT, MEMBER(backend_language, judge_id)},
    {"file", SETTING_TEXT, MEMBER(backend_language, file_name), .max = NAME_MAX},
    {0},
};

static char *resolve(const struct config_entry *entry, const char *id,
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

static void read_map(const struct config_entry *map, struct backend_language *language,
                     struct language_description *description, enum adapter_kind kind)
{
    struct config_entry file = entry_member(map, "file");
    struct string_list known = {0};

    settings_read(map, settings, language, &known);
    if (description && kind == ADAPTER_EXECUTOR)
        settings_read(map, description_settings, description, &known);
    else
        settings_refuse(map, description_settings, "an executor's unofficial language", &known);
    if (description)
        settings_read(map, probe_settings, description, &known);
    else
        settings_refuse(map, probe_settings, "a grader, or an executor's unofficial language",
                        &known);
    entry_reject_unknown_keys(map, &known);
    string_list_clear(&known);
    if (language->file_name && !is_file_name(language->file_name))
        entry_report(&file, "write a name without a folder, such as Main.java",
                     "\"%s\" is not a file's name", language->file_name);
}

/* `description` is NULL for a language that takes none. */
static void read_translation(const struct config_entry *entry, struct backend_language *language,
                             struct language_description *description, enum adapter_kind kind)
{
    if (!entry_is_given(entry))
        return;
    if (entry->value->kind == YAML_KIND_SCALAR)
        language->judge_id = entry_text(entry, 0);
    else if (entry_expect(entry, YAML_KIND_MAP,
                          "write the judge's id, or a map, as in {id: 62, file: Main.java}"))
        read_map(entry, language, description, kind);
}

static void take_official(struct backend_language *language, const struct language *official)
{
    language->language = official;
    language->probe_source = probe_source_for(official->family);
}

static void add_language(const struct config_entry *item, struct backend_config *backend)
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
    else
        description = &backend->descriptions[backend->language_count];
    if (key)
        read_translation(item, language, description, backend->kind);
    if (description && backend->kind == ADAPTER_EXECUTOR)
        description_complete(item, description, language);
    else if (description && description->probe_path)
        language->probe_source = choose_probe(item, description, NULL);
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

void languages_read(const struct config_entry *entry, struct backend_config *backend)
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
        struct config_entry item = entry_child(entry, i);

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
