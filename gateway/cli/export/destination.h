/* Where `export` and `import` take their problems: into a bundle, or to the Server. */
#pragma once

#include "gateway/cli/commands.h"
#include "gateway/cli/export/push.h"

/* A zeroed one takes nothing anywhere. */
struct destination {
    char *bundle_path;
    struct bundle *bundle;
    bool has_bundled;

    char *password; /* with --push */
    struct manager manager;
    int64_t patience_ms;

    json_object *slugs; /* who has taken each, in lower case */
};

/* --push, --login, --password-file, --output and --prefix. */
bool destination_check_options(const struct arguments *arguments, struct error *error);

/* Gets the password, or makes sure that the bundle can be written. Without --push, --output and a
 * `default_bundle`, the problems go nowhere. */
bool destination_prepare(struct destination *destination, const struct arguments *arguments,
                         const char *default_bundle, struct error *error);

/* With --push, it signs in. `config` may otherwise be NULL. */
bool destination_open(struct destination *destination, struct waiter *waiter,
                      const struct config *config, const char *login, struct error *error);

/* NULL if the draft's slug was free, and now belongs to `owner`. Otherwise who has it. */
const char *destination_claim_slug(struct destination *destination, const struct draft *draft,
                                   const char *owner);

/* PUSH_FAILED from a bundle means that it is full. */
enum push_result destination_deliver(struct destination *destination, const struct draft *draft,
                                     struct error *error);

/* What a report calls a delivery's result. */
const char *destination_result_name(const struct destination *destination, enum push_result result);

/* Writes the bundle, if any problem is in it, and names it in the report. */
bool destination_finish(struct destination *destination, json_object *report, struct error *error);

/* It goes before the waiter's end, and destination_clear() after it. */
void destination_close(struct destination *destination);
void destination_clear(struct destination *destination);

/* A report has `problems`, each with a `result`, and may have `bundle`. */
size_t report_count_results(json_object *report, const char *result);
void report_print_totals(json_object *report);
