/* `init`: writes the template, or a configuration for what it finds at some addresses. The first
 * address is the Server's. Nothing is written unless all of them are recognised.
 *
 * A time limit means something else on each kind of executor, so unlike ones get different
 * priorities, in the order given, and only like ones share a group. A grader needs neither, since a
 * problem names the one that has it. */

#include <assert.h>
#include <string.h>
#include <sys/stat.h>

#include "gateway/cli/commands.h"
#include "gateway/cli/discovery.h"
#include "gateway/cli/output.h"
#include "gateway/config/config.h"
#include "protocol/base/text.h"

struct generated_config {
    struct buffer text;
    struct string_list summary; /* lines about each judge */
    struct string_list to_do;   /* what the operator must do before `check` passes */
};

/* Where the template has its examples. */
#define EXAMPLE_SERVER "http://127.0.0.1:8080"
#define EXAMPLE_JUDGE "  - name: jobe-1\n"
#define AFTER_EXAMPLE_JUDGE "  # A judge of your own"

struct config_writer {
    struct generated_config generated;
    const struct site *judges, *end;
    const char *path;
};

static bool is_executor(const struct site *judge)
{
    void *no_options = xcalloc(1, judge->adapter->options_size);
    enum adapter_kind kind = judge->adapter->kind(no_options);

    free(no_options);
    return kind == ADAPTER_EXECUTOR;
}

static bool are_alike(const struct site *a, const struct site *b)
{
    return a->adapter == b->adapter &&
           text_equal(buffer_text(&a->recognition.make), buffer_text(&b->recognition.make));
}

static const struct site *first_alike(const struct config_writer *writer, const struct site *judge)
{
    const struct site *first = writer->judges;

    while (!are_alike(first, judge))
        first++;
    return first;
}

static int priority_of(const struct config_writer *writer, const struct site *judge)
{
    const struct site *first = first_alike(writer, judge);
    int priority = 0;

    for (const struct site *other = writer->judges; other < first; other++)
        priority += is_executor(other) && first_alike(writer, other) == other;
    return priority;
}

static bool has_twin(const struct config_writer *writer, const struct site *judge)
{
    for (const struct site *other = writer->judges; other < writer->end; other++)
        if (other != judge && are_alike(other, judge))
            return true;
    return false;
}

static char *name_of(const struct config_writer *writer, const struct site *judge)
{
    int number = 1;

    for (const struct site *other = writer->judges; other < judge; other++)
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

static void write_secret(struct config_writer *writer, const char *name,
                         const struct key_to_fill *blank, bool is_needed)
{
    const char *slash = strrchr(writer->path, '/');
    int folder_length = slash ? (int)(slash + 1 - writer->path) : 0;

    buffer_printf(&writer->generated.text, "    # A file with %s%s.\n    %s%s_file: %s.%s\n",
                  blank->what, is_needed ? "" : ", if it has one", is_needed ? "" : "#", blank->key,
                  name, blank->key);
    if (is_needed)
        string_list_printf(&writer->generated.to_do, "%s: put %s in the file %.*s%s.%s", name,
                           blank->what, folder_length, writer->path, name, blank->key);
}

static void write_blank(struct config_writer *writer, const struct site *judge, const char *name,
                        const struct key_to_fill *blank)
{
    const struct setting *setting = setting_of(judge->adapter, blank->key);

    if (setting->type == SETTING_SECRET) {
        write_secret(writer, name, blank, setting->required || judge->recognition.is_locked);
        return;
    }
    char *value = blank->parameter ? address_number(&judge->address, blank->parameter) : NULL;

    if (value) {
        buffer_printf(&writer->generated.text, "    %s: %s\n", blank->key, value);
    } else {
        buffer_printf(&writer->generated.text, "    # Set it to %s.\n    %s:\n", blank->what,
                      blank->key);
        string_list_printf(&writer->generated.to_do, "%s: in %s, set `%s` to %s", name,
                           writer->path, blank->key, blank->what);
    }
    free(value);
}

static void write_rank(struct config_writer *writer, const struct site *judge)
{
    struct generated_config *generated = &writer->generated;
    int priority = priority_of(writer, judge);

    buffer_printf(&generated->text,
                  "    # How many calls it gets at once. Raise it up to the machine's cores.\n"
                  "    slots: 1\n"
                  "    # A higher number gets only what the lower ones have no room for.\n"
                  "    priority: %d\n",
                  priority);
    if (!has_twin(writer, judge)) {
        string_list_printf(&generated->summary, "  priority %d", priority);
        return;
    }
    char *first = name_of(writer, first_alike(writer, judge));

    buffer_printf(&generated->text,
                  "    # These machines look alike. `aj-gateway doctor` compares their speed.\n"
                  "    group: like-%s\n",
                  first);
    string_list_printf(&generated->summary, "  priority %d, in the group like-%s", priority, first);
    free(first);
}

/* The key stays off, so that a compiler which is installed later counts too. */
static void write_languages(struct config_writer *writer, const struct site *judge)
{
    struct generated_config *generated = &writer->generated;
    char *list = string_list_join(&judge->recognition.languages, ", ");

    buffer_printf(&generated->text, "    # Without `languages`, it takes %s.\n",
                  is_executor(judge) ? "each official one that it has, but not java and the like"
                                     : "all that it has");
    if (*list)
        buffer_printf(&generated->text, "    #languages: [%s]\n", list);
    string_list_printf(&generated->summary, "  languages: %s",
                       *list ? list : "it does not say; the gateway finds them when it starts");
    free(list);
}

static void write_judge(struct config_writer *writer, const struct site *judge)
{
    const struct recogniser *recogniser = judge->adapter->recogniser;
    char *name = name_of(writer, judge);

    buffer_printf(&writer->generated.text, "  - name: %s\n    adapter: %s\n    url: %s\n", name,
                  judge->adapter->name, judge->url);
    string_list_printf(&writer->generated.summary, "%s: %s", name, judge->url);
    for (size_t i = 0; i < COUNT_OF(recogniser->keys_to_fill) && recogniser->keys_to_fill[i].key;
         i++)
        write_blank(writer, judge, name, &recogniser->keys_to_fill[i]);
    if (is_executor(judge))
        write_rank(writer, judge);
    write_languages(writer, judge);
    buffer_add_text(&writer->generated.text, "\n");
    free(name);
}

/* Copies the template from `*rest` up to `mark`. */
static void copy_up_to(struct config_writer *writer, const char **rest, const char *mark)
{
    const char *found = strstr(*rest, mark);

    assert(found);
    buffer_add(&writer->generated.text, *rest, (size_t)(found - *rest));
    *rest = found;
}

/* Without judges, the template's example stays. `path` is where the text will be kept. */
static struct generated_config generate_config(const struct site *server, const struct site *judges,
                                               size_t count, const char *path)
{
    struct config_writer writer = {.judges = judges, .end = judges + count, .path = path};
    const char *rest = config_template;

    copy_up_to(&writer, &rest, EXAMPLE_SERVER);
    buffer_add_text(&writer.generated.text, server->url);
    rest += strlen(EXAMPLE_SERVER);
    if (count) {
        copy_up_to(&writer, &rest, EXAMPLE_JUDGE);
        for (size_t i = 0; i < count; i++)
            write_judge(&writer, &judges[i]);
        rest = strstr(rest, AFTER_EXAMPLE_JUDGE);
        assert(rest);
    } else {
        string_list_printf(&writer.generated.to_do, "in %s, put your judges under `backends`",
                           path);
    }
    buffer_add_text(&writer.generated.text, rest);
    return writer.generated;
}

static void generated_config_clear(struct generated_config *generated)
{
    buffer_clear(&generated->text);
    string_list_clear(&generated->summary);
    string_list_clear(&generated->to_do);
}

static bool write_config(const char *path, const char *text)
{
    struct error error;
    /* It may come to hold secrets. */
    bool ok = file_create_durably(path, text, strlen(text), 0600, &error);

    if (!ok)
        output_complaint("%s", error.text);
    return ok;
}

static enum exit_status write_template(const char *path)
{
    if (!write_config(path, config_template))
        return EXIT_RUN_TIME;
    output_line("Wrote %s. Set the Server's address and your judges in it, then:", path);
    output_line("  aj-gateway check -c %s", path);
    output_line("  aj-gateway run -c %s", path);
    return EXIT_DONE;
}

static bool read_addresses(char *const *texts, struct site *sites, size_t count)
{
    bool ok = true;

    for (size_t i = 0; i < count; i++) {
        struct error error;

        if (!address_parse(texts[i], &sites[i].address, &error)) {
            output_complaint("address %zu is unusable: %s", i + 1, error.text);
            ok = false;
        }
    }
    return ok;
}

static bool identify(struct waiter *waiter, struct site *sites, size_t index, struct error *error)
{
    struct site *site = &sites[index];

    if (index == 0)
        return discover_server(waiter, site, error);
    if (!discover_judge(waiter, site, error))
        return false;
    for (size_t i = 1; i < index; i++)
        if (text_equal(sites[i].url, site->url))
            return error_set(error, "address %zu leads to the same judge; give it once", i + 1);
    return true;
}

static bool identify_all(struct site *sites, size_t count)
{
    struct waiter waiter;
    bool ok = true;

    waiter_open(&waiter);
    for (size_t i = 0; i < count && !waiter.interrupted; i++) {
        const struct address *address = &sites[i].address;
        struct error error;

        if (!identify(&waiter, sites, i, &error)) {
            output_complaint("%s %s%s%s: %s", i ? "the judge" : "the Server", address->host,
                             address->port, address->path, error.text);
            ok = false;
        }
    }
    ok = ok && !waiter.interrupted;
    waiter_close(&waiter);
    if (!ok)
        output_complaint("nothing was written");
    return ok;
}

static void print_summary(const struct generated_config *generated, const char *server,
                          const char *path)
{
    output_line("Server: %s", server);
    for (size_t i = 0; i < generated->summary.count; i++)
        output_line("%s", generated->summary.items[i]);
    output_text("\n");
    output_line("Wrote %s.%s", path, generated->to_do.count ? " Left to do:" : "");
    for (size_t i = 0; i < generated->to_do.count; i++)
        output_line("  %s", generated->to_do.items[i]);
    output_line("Then:");
    output_line("  aj-gateway doctor -c %s", path);
    output_line("  aj-gateway run -c %s", path);
}

static enum exit_status write_for(char *const *addresses, struct site *sites, size_t count,
                                  const char *path)
{
    if (!read_addresses(addresses, sites, count))
        return EXIT_USAGE;
    if (!identify_all(sites, count))
        return EXIT_RUN_TIME;

    struct generated_config generated = generate_config(&sites[0], sites + 1, count - 1, path);
    bool written = write_config(path, buffer_text(&generated.text));

    if (written)
        print_summary(&generated, sites[0].url, path);
    generated_config_clear(&generated);
    return written ? EXIT_DONE : EXIT_RUN_TIME;
}

enum exit_status command_init(const struct arguments *arguments)
{
    const char *path = arguments->config_path ? arguments->config_path : CONFIG_DEFAULT_PATH;
    struct stat existing;
    size_t count = 0;

    if (lstat(path, &existing) == 0) {
        output_complaint("%s exists already, and is left as it is; name another file with -c",
                         path);
        return EXIT_USAGE;
    }
    while (arguments->operands[count])
        count++;
    if (count == 0)
        return write_template(path);

    struct site *sites = xcalloc(count, sizeof *sites);
    enum exit_status status = write_for(arguments->operands, sites, count, path);

    for (size_t i = 0; i < count; i++)
        site_clear(&sites[i]);
    free(sites);
    return status;
}
