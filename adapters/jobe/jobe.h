/* The Jobe adapter. Jobe's own outcome is no verdict: it ignores exit codes, calls any standard
 * error a crash and measures nothing. So Jobe only ever runs our launcher (launcher/main.c), which
 * compiles and runs the solution and reports on it.
 *
 *   probe.c      has the launcher built, and learns which compilers there are
 *   execute.c    takes an execution through one batch of runs after another
 *   request.c    writes a batch as a request; cache.c uploads the files that it names
 *   answer.c     finds the report in an answer; report.c checks and unpacks it */
#pragma once

#include "adapters/shared/endpoint.h"

struct jobe_options {
    char *url;
    char *api_key;
    char *ca_file;
    char *proxy;
};

/* What a probe found on the Jobe machine. */
struct survey {
    char *languages;        /* the answer to GET /languages */
    char *launcher;         /* the executable, in base64; NULL before the first survey */
    json_object *compilers; /* for each official id that works there, the tool's name and version */
    struct string_list commands; /* all that are on the PATH */
    bool confines_files;         /* the kernel has Landlock */
    bool in_doubt;               /* a request has failed since */
};

struct jobe {
    struct judge judge;
    const struct judge_setup *setup;
    const struct jobe_options *options;
    struct endpoint endpoint;
    struct survey survey;
};

extern const struct recogniser jobe_recogniser;

struct call *jobe_probe(struct judge *judge, outcome_fn *done, void *context);
struct call *jobe_execute(struct judge *judge, struct execution *execution, outcome_fn *done,
                          void *context);

void jobe_survey_clear(struct survey *survey);
