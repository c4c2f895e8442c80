/* The adapter for any judge that only runs our launcher (launcher/wire.h).
 *
 * Some judges cannot be asked for what a verdict needs, such as an exit code or the peak of memory,
 * but can compile and run a C program. They are given the launcher, which builds and runs the
 * solution, measures it and prints a report. This driver makes the probe and the execution out of
 * such requests, and a dialect says how one judge's requests and answers look. */
#pragma once

#include <stdio.h>

#include "adapters/shared/endpoint.h"
#include "adapters/shared/launch.h"

struct launcher_judge {
    struct judge judge;
    const struct judge_setup *setup;
    const struct launcher_dialect *dialect;
    struct endpoint endpoint;

    /* From the probes. */
    json_object *survey; /* see toolchain.h; NULL at first */
    char *launcher;      /* the executable that the judge built, in base64; NULL at first */
    bool confines_files; /* its kernel has Landlock */
    bool has_failed;     /* since it built that, so it may be another machine by now */
};

struct launcher_dialect {
    const char *ping_path; /* answers without running anything */
    const char *ping_json; /* NULL for a GET */
    const char *run_path;
    int64_t max_inline_bytes; /* of the runs of one request, unless it has only one; 0 for any */
    int64_t max_answer_bytes;
    int64_t overhead_ms; /* of a request, on top of its build and runs */
    bool enciphers_reports;

    /* For any answer but HTTP 200. Never OUTCOME_DONE. */
    enum outcome (*read_refusal)(const struct endpoint *endpoint, const struct http_answer *answer,
                                 struct error *error);
    bool (*read_ping)(const struct endpoint *endpoint, const struct http_answer *answer,
                      struct error *error);

    /* The body of a request that runs a line of `sh`. If it `builds_launcher`, it first prints a
     * line of `launcher` and the executable, and a line of WIRE_CONFINES_FILES if that holds. */
    json_object *(*new_survey)(const char *script, bool builds_launcher);

    /* On a worker thread: the body of a request that has the launcher follow plan_write()'s plan.
     */
    bool (*write_request)(struct launch *launch, FILE *body);

    /* On any thread: adds what was printed to `output`, from the answer to either request. */
    enum outcome (*read_output)(const struct buffer *body, struct buffer *output,
                                bool *is_out_of_room, struct error *error);

    /* Whether the judge can give a run its limits. */
    bool (*check_run_fits)(const struct launch_run *run, struct error *error);

    /* Optional. The language whose commands are used in place of the wanted one's; NULL if none. */
    const struct language *(*choose_language)(const struct backend_language *wanted);

    /* Uploads the launch's damaged pieces or, if it has no damage, those that the judge lacks. NULL
     * if the launcher fills the cache itself, from the pieces in a plan. */
    struct call *(*upload_pieces)(struct launcher_judge *judge, struct launch *launch,
                                  outcome_fn *done, void *context);
};

/* For an adapter's `open`. It takes `endpoint` over, and fills in its judge and loop. */
NEVER_NULL struct judge *launcher_judge_open(const struct judge_setup *setup,
                                             const struct launcher_dialect *dialect,
                                             struct endpoint endpoint);
