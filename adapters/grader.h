/* A grader's unit of work: a submission, and the ticket that follows it through the judge. */
#pragma once

#include "protocol/base/clock.h"
#include "protocol/problem/package.h"
#include "protocol/runner/result.h"

/* Every path is absolute. */
struct submission {
    const char *job_id; /* the same on every delivery, so a marker can be derived from it */
    const char *submission_id;
    const char *problem_type;
    const char *language; /* as the participant chose it; may be NULL */
    const char *source_path;
    const char *file_name;      /* the participant's: text, never to be used as a path */
    const char *package_folder; /* unpacked; NULL if the problem has none */
    bool is_probe;              /* the gateway's own, and nobody's solution; both ids are made up */

    /* The Server's opaque documents. Each may be NULL. */
    json_object *props; /* only to be printed: its members may not be there to read */
    json_object *problem_version_props;
    json_object *config;
};

enum ticket_state {
    TICKET_NEW,      /* the judge does not have it, or it cannot be found there */
    TICKET_IN_DOUBT, /* it may have been sent */
    TICKET_PENDING,  /* the judge has it */
    TICKET_GRADED,   /* `result` is its verdict, or the judge's own failure to give one */
};

/* A job's package as the gateway has read it, which it does only for `standard-io@1`. */
struct ticket_package {
    const struct package *package;
    const struct language *language; /* made up, if the gateway does not know the submission's */
    const char *refusal;             /* in place of a package that it cannot use, the reason */
};

struct ticket {
    const struct submission *submission;
    const struct backend_language *language; /* NULL if the backend lists none */
    const char *problem; /* the judge's id for it; never NULL for `standard-io@remote` */
    struct ticket_package read;
    const char *folder; /* during `submit`: empty, and the adapter's to use */

    /* During `prepare` on a judge that takes turns: the notes of the latest submission that it is
     * known to have stored, whichever replica sent it. Otherwise, or without one, NULL. */
    json_object *previous;

    /* For a probe that checks a compiler: the notes of the ticket whose source it has just refused.
     * A judge that has several machines uses the same one. Otherwise NULL. */
    json_object *refused;

    /* The adapter's to change. `state` and `notes` are kept in Redis, so they outlive a crash, a
     * release and a lost lease. Ten thousand can be pending, so the notes are small and flat. */
    enum ticket_state state;
    json_object *notes; /* an object that only the adapter reads; never a secret */
    struct result result;
    char *refusal; /* from `find` or `poll`, with TICKET_NEW: why the backend is unfit after all */
};

/* A judge that takes no marker can be searched only by time and order, so submissions take turns.
 * From the start of `prepare` until the ticket is known to be pending or new, nothing else is sent
 * to that backend, by any replica and across any crash, but a turn lasts TURN_MS at most. `submit`
 * starts within TURN_PREPARE_MS of `prepare`, and must give up within TURN_SUBMIT_MS.
 *
 * So if `prepare` notes the judge's newest submission and the judge's own time, a newer one that is
 * dated at most TURN_OWN_MS later is this ticket's or a stranger's, and never another ticket's. */
#define TURN_MS (3 * MINUTE_MS)
#define TURN_PREPARE_MS (30 * SECOND_MS)
#define TURN_SUBMIT_MS MINUTE_MS
#define TURN_OWN_MS (2 * MINUTE_MS)

/* For so long after a stranger has used the account, no submission is adopted without a marker. One
 * in doubt is sent again, since a double does less harm than somebody else's verdict. */
#define STRANGER_MEMORY_MS (7 * DAY_MS)

/* Whether a judge whose machines come and go could start a submission. */
enum readiness {
    READINESS_ABSENT,   /* none that is there has the problem and the language */
    READINESS_OCCUPIED, /* those that have them are at work */
    READINESS_FREE,
};

/* A problem that a judge has, for `export`. */
struct catalog_entry {
    char *id;             /* what `remote.problem` must be */
    char *name;           /* valid UTF-8; may be NULL */
    int64_t time_ms;      /* 0 if the judge does not say */
    int64_t memory_bytes; /* the same */
    json_object *props;   /* the version's, for a type other than `standard-io@remote` */
};

/* Owns its entries. A zeroed catalog is empty. */
struct catalog {
    struct catalog_entry *entries;
    size_t count;
    struct string_list languages; /* AlgoJudge's ids of those that the judge is known to take */
};

/* A zeroed entry, which stays where it is until the next one is added. */
NEVER_NULL struct catalog_entry *catalog_add(struct catalog *catalog);
void catalog_clear(struct catalog *catalog);

enum statement_format {
    STATEMENT_NONE, /* the judge serves none for this problem */
    STATEMENT_PDF,
    STATEMENT_HTML,
    STATEMENT_MARKDOWN,
};

#define STATEMENT_MAX_BYTES (32 * MIB)

struct statement {
    const char *problem; /* an id from the catalog */
    const char *path;    /* the adapter writes it here */
    enum statement_format format;
};

/* The judge's id for the ticket's language if the configuration gives one, and otherwise
 * AlgoJudge's, with an alias resolved. NULL if the submission has no language. */
const char *ticket_language(const struct ticket *ticket);

/* A lower-case UUID that is the same on every delivery of a job, whatever Redis remembers. */
struct marker {
    char text[37];
};

struct marker ticket_marker(const struct ticket *ticket);

/* For both ids of a probe. No two are the same, in case a judge remembers its answers. */
struct marker probe_id_new(void);
