/* A time limit means something else on each kind of executor, so unlike ones get different
 * priorities, in the order given, and only like ones share a group. A grader needs neither, since a
 * problem names the one that has it. */
#include "gateway/init/proposal.h"

#include <assert.h>
#include <string.h>

#include "gateway/config/config.h"
#include "protocol/base/text.h"

/* Where the template has its examples. */
#define EXAMPLE_SERVER "http://127.0.0.1:8080"
#define EXAMPLE_JUDGE "  - name: jobe-1\n"
#define AFTER_EXAMPLE_JUDGE "  # A judge of your own"

struct writer {
    struct proposal proposal;
    const struct find *judges, *end;
    const char *path;
};

static bool is_executor(const struct find *judge)
{
    void *no_options = xcalloc(1, judge->adapter->options_size);
    enum adapter_kind kind = judge->adapter->kind(no_options);

    free(no_options);
    return kind == ADAPTER_EXECUTOR;
}

static bool are_alike(const struct find *a, const struct find *b)
{
    return a->adapter == b->adapter &&
           text_equal(buffer_text(&a->sighting.make), buffer_text(&b->sighting.make));
}

static const struct find *first_alike(const struct writer *writer, const struct find *judge)
{
    const struct find *first = writer->judges;

    while (!are_alike(first, judge))
        first++;
    return first;
}

static int priority_of(const struct writer *writer, const struct find *judge)
{
    const struct find *first = first_alike(writer, judge);
    int priority = 0;

    for (const struct find *other = writer->judges; other < first; other++)
        priority += is_executor(other) && first_alike(writer, other) == other;
    return priority;
}

static bool has_twin(const struct writer *writer, const struct find *judge)
{
    for (const struct find *other = writer->judges; other < writer->end; other++)
        if (other != judge && are_alike(other, judge))
            return true;
    return false;
}

static char *name_of(const struct writer *writer, const struct find *judge)
{
    int number = 1;

    for (const struct find *other = writer->judges; other < judge; other++)
        number += other->adapter == judge->adapter;
    return xasprintf("%s-%d", judge->adapter->name, number);
}

static const struct setting *setting_of(const struct adapter *adapter, const char *key)
{
    const struct setting *setting = adapter->settings;

    for (; !text_equal(setting->name, key); setting++)
        assert(setting->name);
    return setting;
}

static void write_secret(struct writer *writer, const char *name, const struct blank *blank,
                         bool is_needed)
{
    const char *slash = strrchr(writer->path, '/');
    int folder_length = slash ? (int)(slash + 1 - writer->path) : 0;

    buffer_printf(&writer->proposal.text, "    # A file with %s%s.\n    %s%s_file: %s.%s\n",
                  blank->what, is_needed ? "" : ", if it has one", is_needed ? "" : "#", blank->key,
                  name, blank->key);
    if (is_needed)
        string_list_printf(&writer->proposal.chores, "%s: put %s in the file %.*s%s.%s", name,
                           blank->what, folder_length, writer->path, name, blank->key);
}

static void write_blank(struct writer *writer, const struct find *judge, const char *name,
                        const struct blank *blank)
{
    const struct setting *setting = setting_of(judge->adapter, blank->key);

    if (setting->type == SETTING_SECRET) {
        write_secret(writer, name, blank, setting->required || judge->sighting.is_locked);
        return;
    }
    char *value = blank->parameter ? address_number(&judge->address, blank->parameter) : NULL;

    if (value) {
        buffer_printf(&writer->proposal.text, "    %s: %s\n", blank->key, value);
    } else {
        buffer_printf(&writer->proposal.text, "    # Set it to %s.\n    %s:\n", blank->what,
                      blank->key);
        string_list_printf(&writer->proposal.chores, "%s: in %s, set `%s` to %s", name,
                           writer->path, blank->key, blank->what);
    }
    free(value);
}

static void write_rank(struct writer *writer, const struct find *judge)
{
    struct proposal *proposal = &writer->proposal;
    int priority = priority_of(writer, judge);

    buffer_printf(&proposal->text,
                  "    # How many calls it gets at once. Raise it up to the machine's cores.\n"
                  "    slots: 1\n"
                  "    # A higher number gets only what the lower ones have no room for.\n"
                  "    priority: %d\n",
                  priority);
    if (!has_twin(writer, judge)) {
        string_list_printf(&proposal->summary, "  priority %d", priority);
        return;
    }
    char *first = name_of(writer, first_alike(writer, judge));

    buffer_printf(&proposal->text,
                  "    # These machines look alike. `aj-gateway doctor` compares their speed.\n"
                  "    group: like-%s\n",
                  first);
    string_list_printf(&proposal->summary, "  priority %d, in the group like-%s", priority, first);
    free(first);
}

/* The key stays off, so that a compiler which is installed later counts too. */
static void write_languages(struct writer *writer, const struct find *judge)
{
    struct proposal *proposal = &writer->proposal;
    char *list = string_list_join(&judge->sighting.languages, ", ");

    buffer_printf(&proposal->text, "    # Without `languages`, it takes %s.\n",
                  is_executor(judge) ? "each official one that it has, but not java and the like"
                                     : "all that it has");
    if (*list)
        buffer_printf(&proposal->text, "    #languages: [%s]\n", list);
    string_list_printf(&proposal->summary, "  languages: %s",
                       *list ? list : "it does not say; the gateway finds them when it starts");
    free(list);
}

static void write_judge(struct writer *writer, const struct find *judge)
{
    const struct recogniser *recogniser = judge->adapter->recogniser;
    char *name = name_of(writer, judge);

    buffer_printf(&writer->proposal.text, "  - name: %s\n    adapter: %s\n    url: %s\n", name,
                  judge->adapter->name, judge->url);
    string_list_printf(&writer->proposal.summary, "%s: %s", name, judge->url);
    for (size_t i = 0; i < COUNT_OF(recogniser->blanks) && recogniser->blanks[i].key; i++)
        write_blank(writer, judge, name, &recogniser->blanks[i]);
    if (is_executor(judge))
        write_rank(writer, judge);
    write_languages(writer, judge);
    buffer_add_text(&writer->proposal.text, "\n");
    free(name);
}

/* Copies the template from `*rest` up to `mark`. */
static void copy_up_to(struct writer *writer, const char **rest, const char *mark)
{
    const char *found = strstr(*rest, mark);

    assert(found);
    buffer_add(&writer->proposal.text, *rest, (size_t)(found - *rest));
    *rest = found;
}

struct proposal proposal_make(const struct find *server, const struct find *judges, size_t count,
                              const char *path)
{
    struct writer writer = {.judges = judges, .end = judges + count, .path = path};
    const char *rest = config_template;

    copy_up_to(&writer, &rest, EXAMPLE_SERVER);
    buffer_add_text(&writer.proposal.text, server->url);
    rest += strlen(EXAMPLE_SERVER);
    if (count) {
        copy_up_to(&writer, &rest, EXAMPLE_JUDGE);
        for (size_t i = 0; i < count; i++)
            write_judge(&writer, &judges[i]);
        rest = strstr(rest, AFTER_EXAMPLE_JUDGE);
        assert(rest);
    } else {
        string_list_printf(&writer.proposal.chores, "in %s, put your judges under `backends`",
                           path);
    }
    buffer_add_text(&writer.proposal.text, rest);
    return writer.proposal;
}

void proposal_clear(struct proposal *proposal)
{
    buffer_clear(&proposal->text);
    string_list_clear(&proposal->summary);
    string_list_clear(&proposal->chores);
}
