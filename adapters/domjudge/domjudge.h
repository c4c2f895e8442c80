/* The DOMjudge adapter. Every submission is one team's, in one contest.
 *
 * probe.c learns what the site and the account can do. For each job, find.c notes how the
 * submission can be found again, submit.c sends it, and poll.c reads its judgement. If the answer
 * to a submission is lost, find.c looks for it before anything is sent again. api.c makes the
 * requests, and documents.c reads the answers with no I/O.
 *
 * For a job with a package, upload.c first makes that a problem of the contest, and sweep.c removes
 * such problems again. What the API withholds is on the web pages: session.c fetches those, and
 * page.c reads them. */
#pragma once

#include "adapters/adapter.h"
#include "adapters/shared/endpoint.h"

struct domjudge_options {
    char *url;
    char *username, *password;
    char *contest;
    char *ca_file;
    char *proxy;
    int64_t poll_interval_ms;
    int64_t keep_unused_ms;
};

/* What a probe found. */
struct domjudge_site {
    long major, minor; /* of its version */
    char *team_id;     /* as submissions spell it; NULL before 7.2 */
    char *team_name;
    bool reads_all; /* it has `api_reader` */
    bool takes_markers;
    bool is_jury;
    bool may_host;                /* it is to judge packages, and may add problems */
    struct string_list obstacles; /* to judging packages, each with its remedy */
    json_object *languages;       /* each document under its id; NULL before the first probe */
    json_object *problems; /* each under its id, cut down to its name, limit and count of tests */
    struct string_list advice;
};

struct domjudge {
    struct judge judge;
    const struct judge_setup *setup;
    const struct domjudge_options *options;
    struct endpoint endpoint;
    struct endpoint pages; /* the web pages, with the cookie of a session */
    struct domjudge_site site;

    json_object *digests;         /* for hosting_read() */
    struct string_list uploading; /* the names of the problems that are on their way */
    struct domjudge_sweep *sweep; /* NULL unless one is under way */
    int64_t next_sweep;           /* steady time */
};

void domjudge_site_clear(struct domjudge_site *site);

struct call *domjudge_probe(struct judge *judge, outcome_fn *done, void *context);
struct call *domjudge_prepare(struct judge *judge, struct ticket *ticket, outcome_fn *done,
                              void *context);
struct call *domjudge_submit(struct judge *judge, struct ticket *ticket, outcome_fn *done,
                             void *context);
struct call *domjudge_find(struct judge *judge, struct ticket *ticket, outcome_fn *done,
                           void *context);
struct call *domjudge_poll(struct judge *judge, struct ticket *const *tickets, size_t count,
                           bool *unfinished, outcome_fn *done, void *context);

/* Sees to it that the ticket's package is a problem of the contest, whose id it notes. */
struct call *domjudge_upload_package(struct judge *judge, struct ticket *ticket, outcome_fn *done,
                                     void *context);

/* When a gateway uploaded the problem that has this document. False if none has. */
bool domjudge_uploaded_at(json_object *problem, int64_t *wall_ms);

/* A job is about to be submitted to the problem of that name, which must therefore stay. Now and
 * then this starts a sweep for the packages that have long been unused. */
void domjudge_note_use(struct domjudge *domjudge, const char *name);

void domjudge_stop_sweep(struct domjudge *domjudge);

/* Gets a web page, or posts to it, and signs in if need be. `path` follows the site's address.
 * `page` gets the text, and may be NULL. */
struct call *domjudge_visit(struct judge *judge, const char *method, const char *path,
                            struct buffer *page, outcome_fn *done, void *context);

/* What a ticket remembers of its submission. */

/* Before it is sent, the id that it is to have, if the account may choose one. */
#define NOTE_MARKER "marker"

/* Otherwise the team's highest number until then, the judge's time, and what is sent. The
 * problem is noted for a package too. */
#define NOTE_AFTER "after"
#define NOTE_AT "at"
#define NOTE_PROBLEM "problem"
#define NOTE_LANGUAGE "language"

/* When the team last made a submission that is not known to be the gateway's, if that is recent.
 * Each ticket takes it over from the one before. */
#define NOTE_STRANGER_AT "strangerAt"

/* Once it is pending, its id and, if the judge says, its number in the database. */
#define NOTE_ID "id"
#define NOTE_NUMBER "number"

/* How often its runs or its page have been asked for in vain. */
#define NOTE_TRIES "tries"

static inline void domjudge_note_stored(struct ticket *ticket, const char *id, int64_t number)
{
    json_set_string(ticket->notes, NOTE_ID, id);
    if (number)
        json_set_int(ticket->notes, NOTE_NUMBER, number);
    ticket->state = TICKET_PENDING;
}
