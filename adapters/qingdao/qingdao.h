/* The adapter for QingdaoU's JudgeServer. The server's own result is no verdict: it leaves out
 * system time, mixes standard error into the output and carries only UTF-8. So it only ever runs
 * our launcher (launcher/main.c), which compiles and runs the solution and reports on it.
 *
 *   probe.c      has the launcher built, and learns which compilers there are
 *   execute.c    takes an execution through one request after another
 *   request.c    writes a request
 *   answer.c     finds the report in an answer; report.c checks and unpacks it */
#pragma once

#include "adapters/shared/endpoint.h"

struct qingdao_options {
    char *url;
    char *token;
    char *ca_file;
    char *proxy;
};

struct qingdao {
    struct judge judge;
    struct loop *loop;
    const struct qingdao_options *options;
    struct endpoint endpoint;

    /* What the last survey found. NULL before the first. */
    char *launcher;         /* the executable, in base64 */
    json_object *compilers; /* for each official id that works there, the tool's name and version */
    bool needs_survey;      /* there was none, or a request has failed since */
};

extern const struct recogniser qingdao_recogniser;

struct call *qingdao_probe(struct judge *judge, outcome_fn *done, void *context);
struct call *qingdao_execute(struct judge *judge, struct execution *execution, outcome_fn *done,
                             void *context);
