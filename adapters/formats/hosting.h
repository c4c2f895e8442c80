/* A `standard-io@1` package on a judge that runs only problems of its own kind.
 *
 * The gateway writes the package in that judge's format (writers.h), with a validator of its own
 * from programs/. For each test the validator reports the comparison, or what the package's checker
 * or interactor has said. The gateway scores those reports as it scores an executor's runs. */
#pragma once

#include "adapters/adapter.h"
#include "protocol/base/sha256.h"
#include "protocol/problem/standard_io.h"

#define HOSTING_REPORT_MARK "aj-gateway " /* a report is this and a JSON object */
#define HOSTING_REPORT_BYTES (2 * KIB)

/* For a setting that says how long a judge keeps a package that no job has used. */
#define HOSTING_KEEP_UNUSED \
    "keep_unused", SETTING_DURATION, .fallback = "30d", .min = HOUR_MS, .max = 3650 * DAY_MS

extern const char validator_source[]; /* programs/validator.py */

struct hosted_test {
    char *name;
    int64_t group;
    char *input_path, *answer_path; /* each is NULL if the package has no such file */
};

/* It owns its strings, so that a worker thread can have it. */
struct hosted_package {
    struct hosted_test *tests;
    size_t test_count;

    const char *role; /* "checker" or "interactor"; NULL with neither */
    bool is_interactive;
    char *program_path;
    const struct language *program_language; /* an official one */

    struct sha256 digest; /* of all the above, with the files' contents in place of their paths */
};

void hosted_package_free(struct hosted_package *package);

/* Made of letters and digits. It stands for all that is written, so it is never used for another
 * problem. DOMjudge names a validator after the first 20 characters of its problem. */
struct hosted_name {
    char text[21];
};

/* `facts` are whatever else the written problem depends on. */
struct hosted_name hosted_name_make(const struct hosted_package *package, const char *facts);

/* Whether hosted_name_make() can have made it. NULL is allowed. */
bool hosted_name_is_ours(const char *name);

/* Whether the job is to be judged by its package, and not by a problem that the judge has. */
bool hosting_applies(const struct ticket *ticket);

/* As in struct hosted_package. The second is NULL too for a language that is not official. */
const char *hosting_program_role(const struct package *package);
const struct language *hosting_program_language(const struct package *package);

/* False if no such judge could take the job. */
bool hosting_check(const struct ticket *ticket, struct error *why);

/* True if AlgoJudge's rules refuse the source, which has then graded the ticket. */
bool hosting_refuse_source(struct ticket *ticket);

/* Takes the package over. It is NULL if a file cannot be read. */
typedef void hosting_read_fn(void *context, struct hosted_package *package, const char *why);

/* For a ticket that has passed the check. `digests` is an object that the backend keeps, so that a
 * package's files are read once and not for each job. */
struct call *hosting_read(struct loop *loop, json_object *digests, const struct ticket *ticket,
                          hosting_read_fn *done, void *context);

/* NULL unless `text` is a report. The caller frees it. */
json_object *hosting_parse_report(const char *text);

/* Reads what the judge has measured of a test's run into `run`, and gives the test's report, which
 * it passes on. On failure NULL. */
typedef json_object *hosted_run_fn(void *context, size_t test, struct run_result *run,
                                   struct error *error);

/* Gives the ticket its result, which is a failure if the checker or the interactor is broken. False
 * if the judge has not reported every test. */
bool hosting_conclude(struct ticket *ticket, const char *build_log, hosted_run_fn *read_run,
                      void *context, struct error *error);
