#include "gateway/config/description.h"

#include <limits.h>
#include <string.h>

#include "gateway/config/probes.h"
#include "gateway/config/settings.h"
#include "gateway/config/suggest.h"
#include "protocol/base/file.h"
#include "protocol/base/text.h"

#define LABEL_LENGTH 64
#define MAX_PROBE_BYTES (64 * KIB)
#define PROBE_REMEDY \
    "name a source file in this language, whose program reads all of its standard input and " \
    "prints the sum of the bytes as one decimal number"

const struct setting description_settings[] = {
    {"label", SETTING_TEXT, MEMBER(language_description, label), .max = LABEL_LENGTH},
    {"build", SETTING_TEXT, MEMBER(language_description, build_line)},
    {"start", SETTING_TEXT, MEMBER(language_description, start_line)},
    {"probe", SETTING_FILE, MEMBER(language_description, probe_path)},
    {0},
};

static void reject_unknown(const struct entry *entry, const char *id)
{
    struct string_list known = {0};

    for (size_t i = 0; i < official_language_count; i++)
        string_list_add(&known, official_languages[i].id);
    for (size_t i = 0; i < unofficial_language_count; i++)
        string_list_add(&known, unofficial_languages[i].id);

    struct error remedy = suggest_nearest(id, &known);
    error_write(&remedy, "%s (any other id needs a \"file:\", as in {java17: {file: Main.java}})",
                remedy.text);
    entry_report(entry, remedy.text, "\"%s\" is not a language that an executor can run", id);
    string_list_clear(&known);
}

static void check_file_name(const struct entry *entry, const char *file_name)
{
    struct entry file = entry_member(entry, "file");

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

static void check_lines(const struct entry *entry, const struct language_description *description)
{
    if (!description->build_line != !description->start_line)
        entry_report(entry, "give both, or neither for a judge that has the language itself",
                     "has only one of \"build\" and \"start\"");
}

static char *read_probe(const struct entry *entry, const char *path)
{
    struct buffer source = {0};
    struct error error;

    if (!file_read(path, MAX_PROBE_BYTES, &source, &error))
        entry_report(entry, PROBE_REMEDY, "is unusable: %s", error.text);
    else if (source.length == 0 || strlen(buffer_text(&source)) != source.length)
        entry_report(entry, PROBE_REMEDY, "%s is empty, or is not text", path);
    return buffer_take(&source);
}

static const char *choose_probe(const struct entry *entry, struct language_description *description,
                                const struct language *model)
{
    struct entry probe = entry_member(entry, "probe");

    if (description->probe_path)
        description->probe_source = read_probe(&probe, description->probe_path);
    else if (model)
        return probe_source_for(model->family);
    else if (!entry_is_given(&probe))
        entry_report(&probe, PROBE_REMEDY, "is missing, and none is bundled for a file like %s",
                     description->family.file_name);
    return description->probe_source;
}

void description_complete(const struct entry *entry, struct language_description *description,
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

void description_clear(struct language_description *description)
{
    settings_clear(description_settings, description);
    free(description->shown_path);
    free(description->probe_source);
}
