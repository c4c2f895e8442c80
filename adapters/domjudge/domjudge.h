/* The DOMjudge adapter. Every submission is one team's, in one contest.
 *
 *   probe.c      learns the version, the account's roles, the languages and the problems
 *   find.c       notes how a submission can be found again, and finds it; see memo.h
 *   submit.c     sends it; upload.c writes the request, and languages.c picks the language
 *   poll.c       reads judgements and their runs
 *   problems.c   serves `export`
 *   api.c        makes the requests; list_reader.c and documents.c read the answers, with no I/O */
#pragma once

#include "adapters/adapter.h"

struct domjudge_options {
    char *url;
    char *username, *password;
    char *contest;
    char *ca_file;
    char *proxy;
    int64_t poll_interval_ms;
};

/* What a probe found. */
struct domjudge_site {
    long major, minor; /* of its version */
    char *team_id;     /* as submissions spell it; NULL before 7.2 */
    char *team_name;
    bool reads_all; /* it has `api_reader` */
    bool takes_markers;
    json_object *languages; /* each document under its id; NULL before the first probe */
    json_object *problems;  /* each under its id, cut down to its name, limit and count of tests */
    struct string_list advice;
};

struct domjudge {
    struct judge judge;
    const struct judge_setup *setup;
    const struct domjudge_options *options;
    struct domjudge_site site;
};

void domjudge_site_clear(struct domjudge_site *site);

extern const struct recogniser domjudge_recogniser;

struct call *domjudge_probe(struct judge *judge, outcome_fn *done, void *context);
struct call *domjudge_prepare(struct judge *judge, struct ticket *ticket, outcome_fn *done,
                              void *context);
struct call *domjudge_submit(struct judge *judge, struct ticket *ticket, outcome_fn *done,
                             void *context);
struct call *domjudge_find(struct judge *judge, struct ticket *ticket, outcome_fn *done,
                           void *context);
struct call *domjudge_poll(struct judge *judge, struct ticket *const *tickets, size_t count,
                           bool *unfinished, outcome_fn *done, void *context);
struct call *domjudge_list_problems(struct judge *judge, struct catalog *catalog, outcome_fn *done,
                                    void *context);
struct call *domjudge_fetch_statement(struct judge *judge, struct statement *statement,
                                      outcome_fn *done, void *context);
