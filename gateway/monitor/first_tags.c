#include "gateway/monitor/first_tags.h"

#include "protocol/base/file.h"
#include "protocol/base/text.h"

#define MAX_FILE_BYTES (64 * KIB)

static bool has_all(const struct string_list *list, const struct string_list *wanted)
{
    for (size_t i = 0; i < wanted->count; i++)
        if (!string_list_has(list, wanted->items[i]))
            return false;
    return true;
}

static bool read_noted(const char *path, const char *fingerprint, struct string_list *tags)
{
    struct buffer text = {0};
    struct error ignored;

    file_read(path, MAX_FILE_BYTES, &text, &ignored);
    json_object *noted = json_parse(buffer_text(&text), text.length, &ignored);
    json_object *list = json_member(noted, "tags", json_type_array);
    bool is_found = list && text_equal(json_member_string(noted, "fingerprint"), fingerprint);

    if (is_found)
        json_read_strings(list, tags);
    json_object_put(noted);
    buffer_clear(&text);
    return is_found;
}

static void note(const char *path, const char *fingerprint, const struct string_list *tags)
{
    json_object *noted = json_new_object();
    struct buffer text = {0};
    struct error error;

    json_set_string(noted, "fingerprint", fingerprint);
    json_set(noted, "tags", json_new_strings(tags));
    buffer_printf(&text, "%s\n", json_print(noted));
    if (!file_write(path, text.data, text.length, &error))
        log_warning("%s", error.text);
    buffer_clear(&text);
    json_object_put(noted);
}

void first_tags_compare(struct first_tags *tags, const struct config *config,
                        const char *fingerprint)
{
    const struct string_list *configured = &config->runner.tags;
    struct string_list noted = {0};

    if (tags->is_compared)
        return;
    char *path = xasprintf("%s/" FIRST_TAGS_FILE, config->state_dir);
    if (!read_noted(path, fingerprint, &noted))
        note(path, fingerprint, configured);
    else if (!has_all(&noted, configured) || !has_all(configured, &noted))
        tags->others = string_list_join(&noted, ", ");
    tags->is_compared = true;
    string_list_clear(&noted);
    free(path);
}

void first_tags_clear(struct first_tags *tags)
{
    free(tags->others);
    *tags = (struct first_tags){0};
}
