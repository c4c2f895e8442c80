/* `init`: writes the template, or a configuration for what it finds at some addresses. The first
 * address is the Server's. Nothing is written unless all of them are recognised. */
#include "gateway/console/commands.h"

#include <string.h>
#include <sys/stat.h>

#include "gateway/console/output.h"
#include "gateway/init/proposal.h"
#include "protocol/base/text.h"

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

static bool read_addresses(char *const *texts, struct find *finds, size_t count)
{
    bool ok = true;

    for (size_t i = 0; i < count; i++) {
        struct error error;

        if (!address_parse(texts[i], &finds[i].address, &error)) {
            output_complaint("address %zu is unusable: %s", i + 1, error.text);
            ok = false;
        }
    }
    return ok;
}

static bool identify(struct foreground *foreground, struct find *finds, size_t index,
                     struct error *error)
{
    struct find *find = &finds[index];

    if (index == 0)
        return search_for_server(foreground, find, error);
    if (!search_for_judge(foreground, find, error))
        return false;
    for (size_t i = 1; i < index; i++)
        if (text_equal(finds[i].url, find->url))
            return error_set(error, "address %zu leads to the same judge; give it once", i + 1);
    return true;
}

static bool identify_all(struct find *finds, size_t count)
{
    struct foreground foreground;
    bool ok = true;

    foreground_open(&foreground);
    for (size_t i = 0; i < count && !foreground.interrupted; i++) {
        const struct address *address = &finds[i].address;
        struct error error;

        if (!identify(&foreground, finds, i, &error)) {
            output_complaint("%s %s%s%s: %s", i ? "the judge" : "the Server", address->host,
                             address->port, address->path, error.text);
            ok = false;
        }
    }
    ok = ok && !foreground.interrupted;
    foreground_close(&foreground);
    if (!ok)
        output_complaint("nothing was written");
    return ok;
}

static void print_proposal(const struct proposal *proposal, const char *server, const char *path)
{
    output_line("Server: %s", server);
    for (size_t i = 0; i < proposal->summary.count; i++)
        output_line("%s", proposal->summary.items[i]);
    output_text("\n");
    output_line("Wrote %s.%s", path, proposal->chores.count ? " Left to do:" : "");
    for (size_t i = 0; i < proposal->chores.count; i++)
        output_line("  %s", proposal->chores.items[i]);
    output_line("Then:");
    output_line("  aj-gateway doctor -c %s", path);
    output_line("  aj-gateway run -c %s", path);
}

static enum exit_status write_for(char *const *addresses, struct find *finds, size_t count,
                                  const char *path)
{
    if (!read_addresses(addresses, finds, count))
        return EXIT_USAGE;
    if (!identify_all(finds, count))
        return EXIT_RUN_TIME;

    struct proposal proposal = proposal_make(&finds[0], finds + 1, count - 1, path);
    bool written = write_config(path, buffer_text(&proposal.text));

    if (written)
        print_proposal(&proposal, finds[0].url, path);
    proposal_clear(&proposal);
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

    struct find *finds = xcalloc(count, sizeof *finds);
    enum exit_status status = write_for(arguments->operands, finds, count, path);

    for (size_t i = 0; i < count; i++)
        find_clear(&finds[i]);
    free(finds);
    return status;
}
