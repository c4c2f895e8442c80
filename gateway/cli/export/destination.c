#include "gateway/cli/export/destination.h"

#include <ctype.h>
#include <unistd.h>

#include "gateway/cli/export/bundle.h"
#include "gateway/cli/output.h"

bool destination_check_options(const struct arguments *arguments, struct error *error)
{
    if (arguments->push && !arguments->login)
        return error_set(error, "--push needs --login NAME, a manager's account on the Server");
    if (arguments->push && arguments->output)
        return error_set(error, "--push writes no bundle; leave out either it or --output");
    if (!arguments->push && (arguments->login || arguments->password_file))
        return error_set(error, "--login and --password-file go with --push");
    return !arguments->prefix ||
           text_is_made_of(arguments->prefix, SLUG_ALPHABET, SLUG_MAX_LENGTH) ||
           error_set(error, "--prefix takes up to %d letters, digits, - and _", SLUG_MAX_LENGTH);
}

bool destination_prepare(struct destination *destination, const struct arguments *arguments,
                         const char *default_bundle, struct error *error)
{
    destination->slugs = json_new_object();
    if (arguments->push) {
        destination->password = password_get(arguments->login, arguments->password_file, error);
        return destination->password;
    }
    destination->bundle_path = xstrdup(arguments->output ? arguments->output : default_bundle);
    if (!destination->bundle_path)
        return true;
    destination->bundle = bundle_new(destination->bundle_path, error);
    return destination->bundle;
}

bool destination_open(struct destination *destination, struct waiter *waiter,
                      const struct config *config, const char *login, struct error *error)
{
    if (!destination->password)
        return true;
    destination->patience_ms = config->jobs.patience_ms;
    manager_open(&destination->manager, waiter, &config->server, login, destination->password);
    return manager_sign_in(&destination->manager, error);
}

/* The Server tells no slugs apart by letter case, and a judge may have both `a` and `A`. */
const char *destination_claim_slug(struct destination *destination, const struct draft *draft,
                                   const char *owner)
{
    char key[sizeof draft->slug];

    for (size_t i = 0; i < sizeof key; i++)
        key[i] = (char)tolower((unsigned char)draft->slug[i]);
    const char *rival = json_member_string(destination->slugs, key);

    if (!rival)
        json_set_string(destination->slugs, key, owner);
    return rival;
}

enum push_result destination_deliver(struct destination *destination, const struct draft *draft,
                                     struct error *error)
{
    enum push_result result = PUSH_CREATED;

    if (destination->bundle) {
        if (!bundle_has_room(destination->bundle, draft, error))
            return PUSH_FAILED;
        destination->has_bundled = true;
        return bundle_add(destination->bundle, draft, error) ? PUSH_CREATED : PUSH_STOPPED;
    }
    if (destination->password)
        result = push_draft(&destination->manager, draft, destination->patience_ms, error);
    for (size_t i = 0; i < DRAFT_FILE_COUNT; i++)
        if (draft->files[i].path)
            unlink(draft->files[i].path);
    return result;
}

const char *destination_result_name(const struct destination *destination, enum push_result result)
{
    static const char *const names[] = {
        [PUSH_CREATED] = "created", [PUSH_UPDATED] = "updated", [PUSH_UNCHANGED] = "unchanged",
        [PUSH_KEPT] = "kept",       [PUSH_FAILED] = "failed",   [PUSH_STOPPED] = "failed",
    };

    if (result == PUSH_CREATED && !destination->password)
        return destination->bundle ? "bundled" : "converted";
    return names[result];
}

bool destination_finish(struct destination *destination, json_object *report, struct error *error)
{
    if (!destination->has_bundled)
        return true;
    if (!bundle_write(destination->bundle, error))
        return false;
    json_set_string(report, "bundle", destination->bundle_path);
    return true;
}

void destination_close(struct destination *destination)
{
    if (destination->manager.waiter)
        manager_close(&destination->manager);
}

void destination_clear(struct destination *destination)
{
    json_object_put(destination->slugs);
    bundle_free(destination->bundle);
    password_free(destination->password);
    free(destination->bundle_path);
}

size_t report_count_results(json_object *report, const char *result)
{
    size_t count = 0;

    for (size_t i = 0; i < cell_count(report, "problems"); i++)
        count += text_equal(cell_text(cell_item(report, "problems", i), "result"), result);
    return count;
}

void report_print_totals(json_object *report)
{
    static const char *const results[] = {"converted", "bundled", "created", "updated",
                                          "unchanged", "kept",    "failed"};
    const char *bundle = json_member_string(report, "bundle");
    struct string_list totals = {0};

    for (size_t i = 0; i < COUNT_OF(results); i++)
        if (report_count_results(report, results[i]))
            string_list_printf(&totals, "%zu %s", report_count_results(report, results[i]),
                               results[i]);
    char *line = string_list_join(&totals, ", ");

    output_line("%s.", line);
    if (bundle)
        output_line("Wrote %s. In the manager panel, choose \"Import from a file\", or use --push "
                    "if it has none.",
                    bundle);
    free(line);
    string_list_clear(&totals);
}
