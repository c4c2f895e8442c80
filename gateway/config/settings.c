#include "gateway/config/settings.h"

#include <assert.h>
#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>
#include <unistr.h>

#include "gateway/config/program.h"
#include "gateway/config/quantity.h"
#include "gateway/config/suggest.h"
#include "gateway/config/url.h"
#include "protocol/base/file.h"
#include "protocol/base/log.h"
#include "protocol/base/text.h"

/* Any byte can be part of a password, so what looks like an accident is kept, and named. */
static char *copy_secret(const char *source, const char *line, size_t length)
{
    if (line[0] == ' ' || line[length - 1] == ' ')
        log_warning("%s starts or ends with a space, which counts as part of the secret", source);
    if (u8_check((const uint8_t *)line, length))
        log_warning("%s is not UTF-8, so its letters may not be the ones you typed", source);
    return xstrndup(line, length);
}

char *secret_only_line(const char *source, const char *text, size_t size, struct error *error)
{
    const char *start = text + text_bom_length(text, size);
    const char *end = text + size;

    for (const char *at = end; at > start && isspace((unsigned char)at[-1]); at--)
        if (at[-1] == '\n' || at[-1] == '\r')
            end = at - 1;

    size_t length = (size_t)(end - start);
    if (length == 0)
        error_set(error, "%s is empty", source);
    else if (memchr(start, '\0', length))
        error_set(error, "%s has a NUL byte; save it as UTF-8, not UTF-16", source);
    else if (has_control_character(start, length))
        error_set(error, "%s has several lines or a control character", source);
    else
        return copy_secret(source, start, length);
    return NULL;
}

/* The one line of the file that the entry names. The caller frees it. */
static char *secret_read_file(const struct config_entry *entry)
{
    char *path = entry_path(entry);
    struct buffer contents = {0};
    struct error error;
    char *secret = NULL;

    if (!path)
        return NULL;
    if (file_read(path, SECRET_MAX_FILE_BYTES, &contents, &error)) {
        secret = secret_only_line(path, buffer_text(&contents), contents.length, &error);
        if (!secret)
            entry_report(entry, "put the secret there as one line of UTF-8, and nothing else", "%s",
                         error.text);
    } else {
        entry_report(entry, ENTRY_FILE_REMEDY, "is unusable: %s", error.text);
    }
    entry_transcribe(entry, secret);
    buffer_clear(&contents);
    free(path);
    return secret;
}

static char *read_readable_path(const struct config_entry *entry)
{
    char *path = entry_path(entry);

    if (!path || (file_size(path) >= 0 && access(path, R_OK) == 0))
        return path;
    entry_report(entry, ENTRY_FILE_REMEDY, "%s is not a readable file", path);
    free(path);
    return NULL;
}

static void read_boolean(const struct config_entry *entry, bool *value)
{
    static const char *const spellings[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    char *text = entry_text(entry, 0);
    size_t i = 0;

    if (!text)
        return;
    while (i < COUNT_OF(spellings) && strcasecmp(text, spellings[i]) != 0)
        i++;
    if (i < COUNT_OF(spellings))
        *value = i % 2;
    else
        entry_report(entry, "write true or false", "\"%.80s\" is not a boolean", text);
    free(text);
}

static struct error suggest_choices(const struct setting *setting)
{
    struct string_list known = {0};

    for (const char *const *choice = setting->choices; *choice; choice++)
        string_list_add(&known, *choice);
    struct error remedy = suggest_all(&known);
    string_list_clear(&known);
    return remedy;
}

static void read_choice(const struct config_entry *entry, const struct setting *setting, int *index)
{
    char *text = entry_text(entry, 0);
    int i = 0;

    if (!text)
        return;
    while (setting->choices[i] && strcasecmp(text, setting->choices[i]) != 0)
        i++;
    if (setting->choices[i])
        *index = i;
    else
        entry_report(entry, suggest_choices(setting).text, "\"%.80s\" is unknown", text);
    free(text);
}

bool settings_is_variable(const struct config_entry *entry)
{
    const struct yaml_value *value = entry->value;

    return value->kind == YAML_KIND_SCALAR && strncmp(value->text, "${", strlen("${")) == 0;
}

/* The environment has no lists, so a variable holds its items between commas. */
static void read_list_from_variable(const struct config_entry *entry, size_t item_limit,
                                    struct string_list *list)
{
    char *text = entry_text(entry, 0);

    for (char *rest = text, *item; (item = strsep(&rest, ","));) {
        item += strspn(item, " ");
        for (size_t end = strlen(item); end > 0 && item[end - 1] == ' '; end--)
            item[end - 1] = '\0';
        if (item_limit && text_utf16_length(item) > item_limit)
            entry_report(entry, "shorten it", "has an item of more than %zu characters",
                         item_limit);
        else if (*item && !string_list_has(list, item))
            string_list_add(list, item);
    }
    free(text);
}

static void read_list(const struct config_entry *entry, size_t item_limit, struct string_list *list)
{
    if (settings_is_variable(entry)) {
        read_list_from_variable(entry, item_limit, list);
        return;
    }
    if (!entry_expect(entry, YAML_KIND_LIST, "write it in brackets, as in [first, second]"))
        return;
    for (size_t i = 0; i < entry->value->count; i++) {
        struct config_entry item = entry_child(entry, i);
        char *text = entry_text(&item, item_limit);

        if (text && string_list_has(list, text))
            entry_report(&item, "remove one of them", "\"%s\" is listed twice", text);
        else if (text)
            string_list_add(list, text);
        free(text);
    }
}

static char *read_address(const struct config_entry *entry)
{
    char *text = entry_text(entry, 0);

    if (text && !url_check_host_and_port(entry, text))
        text_replace(&text, NULL);
    return text;
}

static void *record_at(const struct setting *setting, const struct setting_records *records,
                       size_t index)
{
    return (char *)records->items + index * setting->record_size;
}

static void read_record(const struct config_entry *item, const struct setting *setting,
                        char *record, struct string_list *names)
{
    struct config_entry first = entry_member(item, setting->fields->name);

    settings_read_section(item, setting->fields, record);
    const char *name = *(char **)(record + setting->fields->offset);

    if (name && string_list_has(names, name))
        entry_report(&first, "remove one of them", "\"%s\" is listed twice", name);
    else if (name)
        string_list_add(names, name);
}

static void read_records(const struct config_entry *entry, const struct setting *setting,
                         struct setting_records *records)
{
    struct string_list names = {0};
    struct error remedy;

    error_write(&remedy, "list them, each as \"- %s: VALUE\" with its other keys below",
                setting->fields->name);
    if (!entry_expect(entry, YAML_KIND_LIST, remedy.text))
        return;
    if (entry->value->count == 0) {
        entry_report(entry, remedy.text, "is empty");
        return;
    }
    records->count = entry->value->count;
    records->items = xcalloc(records->count, setting->record_size);
    for (size_t i = 0; i < records->count; i++) {
        struct config_entry item = entry_child(entry, i);

        read_record(&item, setting, record_at(setting, records, i), &names);
    }
    string_list_clear(&names);
}

static void read_value(const struct config_entry *entry, const struct setting *setting,
                       void *member)
{
    char **text = member;

    switch (setting->type) {
    case SETTING_TEXT:
    case SETTING_SECRET:
        *text = entry_text(entry, (size_t)setting->max);
        break;
    case SETTING_URL:
        *text = url_read(entry);
        break;
    case SETTING_PATH:
        *text = entry_path(entry);
        break;
    case SETTING_FILE:
        *text = read_readable_path(entry);
        break;
    case SETTING_INTEGER:
    case SETTING_DURATION:
    case SETTING_SIZE:
        quantity_read(entry, setting, member);
        break;
    case SETTING_DECIMAL:
        quantity_read_decimal(entry, setting, member);
        break;
    case SETTING_BOOLEAN:
        read_boolean(entry, member);
        break;
    case SETTING_CHOICE:
        read_choice(entry, setting, member);
        break;
    case SETTING_LIST:
        read_list(entry, (size_t)setting->max, member);
        break;
    case SETTING_COMMAND:
        program_read_command(entry, member);
        break;
    case SETTING_ENVIRONMENT:
        program_read_environment(entry, member);
        break;
    case SETTING_ADDRESS:
        *text = read_address(entry);
        break;
    case SETTING_RECORDS:
        read_records(entry, setting, member);
        break;
    }
}

/* A default goes the same way as a value from the file. */
static void read_fallback(struct config_entry entry, const struct setting *setting, void *member)
{
    struct error error;
    int line;
    struct yaml_value *value =
        yaml_read(setting->fallback, strlen(setting->fallback), &line, &error);

    assert(value);
    entry.value = value;
    read_value(&entry, setting, member);
    yaml_value_free(value);
}

static void reject_missing(const struct config_entry *entry, const struct setting *setting)
{
    struct error remedy;

    error_write(&remedy, "add \"%s:\" with a value", setting->name);
    if (setting->choices)
        error_write(&remedy, "%s; %s", remedy.text, suggest_choices(setting).text);
    entry_report(entry, remedy.text, "is missing");
}

static void read_setting(const struct config_entry *map, const struct setting *setting,
                         void *member)
{
    struct config_entry entry = entry_member(map, setting->name);

    if (entry_is_given(&entry))
        read_value(&entry, setting, member);
    else if (setting->fallback)
        read_fallback(entry, setting, member);
    else if (setting->required)
        reject_missing(&entry, setting);
}

static void read_secret(const struct config_entry *map, const struct setting *setting,
                        char **secret, struct string_list *known)
{
    string_list_printf(known, "%s_file", setting->name);
    struct config_entry in_file = entry_member(map, known->items[known->count - 1]);
    struct config_entry in_place = entry_member(map, setting->name);

    if (in_place.value && in_place.value->unused_anchor)
        entry_report(&in_place, "put a value that starts with & in quotes",
                     "would lose its first word, which YAML takes for an anchor");
    else if (!entry_is_given(&in_file))
        read_setting(map, setting, secret);
    else if (entry_is_given(&in_place))
        entry_report(&in_file, "keep one of them", "is given together with %s", setting->name);
    else
        *secret = secret_read_file(&in_file);
}

void settings_read(const struct config_entry *map, const struct setting *table, void *target,
                   struct string_list *known)
{
    for (const struct setting *setting = table; setting->name; setting++) {
        void *member = (char *)target + setting->offset;

        string_list_add(known, setting->name);
        if (setting->type == SETTING_SECRET)
            read_secret(map, setting, member, known);
        else
            read_setting(map, setting, member);
    }
}

bool settings_read_section(const struct config_entry *map, const struct setting *table,
                           void *target)
{
    struct string_list known = {0};
    struct error remedy;

    error_write(&remedy, "put its keys, such as \"%s:\", on indented lines below it", table->name);
    if (entry_is_given(map) && !entry_expect(map, YAML_KIND_MAP, remedy.text))
        return false;
    settings_read(map, table, target, &known);
    entry_reject_unknown_keys(map, &known);
    string_list_clear(&known);
    return true;
}

void settings_refuse(const struct config_entry *map, const struct setting *table, const char *whom,
                     struct string_list *known)
{
    for (const struct setting *setting = table; setting->name; setting++) {
        struct config_entry entry = entry_member(map, setting->name);

        if (entry.value)
            string_list_add(known, setting->name);
        if (entry_is_given(&entry))
            entry_report(&entry, "remove it", "is only for %s", whom);
    }
}

static void clear_records(const struct setting *setting, struct setting_records *records)
{
    for (size_t i = 0; i < records->count; i++)
        settings_clear(setting->fields, record_at(setting, records, i));
    free(records->items);
    *records = (struct setting_records){0};
}

void settings_clear(const struct setting *table, void *target)
{
    for (const struct setting *setting = table; setting->name; setting++) {
        void *member = (char *)target + setting->offset;

        switch (setting->type) {
        case SETTING_TEXT:
        case SETTING_SECRET:
        case SETTING_URL:
        case SETTING_PATH:
        case SETTING_FILE:
        case SETTING_ADDRESS:
            text_replace(member, NULL);
            break;
        case SETTING_RECORDS:
            clear_records(setting, member);
            break;
        case SETTING_LIST:
        case SETTING_COMMAND:
        case SETTING_ENVIRONMENT:
            string_list_clear(member);
            break;
        case SETTING_INTEGER:
        case SETTING_DECIMAL:
        case SETTING_DURATION:
        case SETTING_SIZE:
        case SETTING_BOOLEAN:
        case SETTING_CHOICE:
            break;
        }
    }
}
