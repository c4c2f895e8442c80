/* What the gateway asks of a judge.
 *
 * An adapter translates and nothing else: retries, slots, timeouts and health belong to the pool,
 * and no adapter sees the Server or Redis. There are two kinds:
 *
 *   an executor  compiles and runs a program; the gateway compares and scores   (executor.h)
 *   a grader     has the problem itself, and gives the verdict                  (grader.h)
 *
 * Every call keeps the rules of call.h, and borrows its arguments until it ends or is cancelled. */
#pragma once

#include "adapters/executor.h"
#include "adapters/grader.h"
#include "adapters/setting.h"
#include "protocol/base/call.h"
#include "protocol/base/loop.h"

enum outcome {
    OUTCOME_DONE,   /* the call's results are filled in */
    OUTCOME_BUSY,   /* try later; nothing is wrong, and the judge took nothing on */
    OUTCOME_FAILED, /* something went wrong, or the judge said what the adapter does not know */
    OUTCOME_UNFIT,  /* this backend can never do this job; a limit is never clamped to fit */
};

/* For a sentence about the backend: "is busy", "failed" or "is unfit". */
const char *outcome_verb(enum outcome outcome);

/* `why` is a sentence for the operator, with no secret in it. It is NULL for OUTCOME_DONE. */
typedef void outcome_fn(void *context, enum outcome outcome, const char *why);

/* A language that a backend takes. */
struct backend_language {
    char *id;        /* AlgoJudge's, with an alias resolved */
    char *judge_id;  /* the judge's own, if the configuration gives it */
    char *file_name; /* what the judge wants the source called, if the configuration says */

    /* For an executor: official, or as the configuration describes it. */
    const struct language *language;

    /* For an executor, it prints the sum of the bytes of its input. For a grader, it compiles for
     * every problem, and is NULL unless the configuration names one. */
    const char *probe_source;
};

#define JUDGE_SECRET_BYTES 32

/* What an adapter is given to open a backend. It all outlasts the backend. */
struct judge_setup {
    struct loop *loop;
    const char *name;
    const void *options;                /* the adapter's own struct, filled in from `settings` */
    const char *work_folder;            /* where a call that has no folder can make one */
    uint8_t secret[JUDGE_SECRET_BYTES]; /* for ids that nobody can guess; survives a restart */

    /* The command sends no work, and may run beside a gateway: `doctor` and `export`. */
    bool only_looks;

    bool takes_packages; /* its `problem_types` have `standard-io@1` */

    /* The judge's `capacity`, `readiness` or `is_cleaning_up` may have changed. It only plans what
     * it will do, so it can be called from anywhere. NULL in a command that has no pool. */
    void (*changed)(void *context);
    void *context;
};

/* Who turns a grader's tests into points. */
enum scoring {
    SCORING_OWN,
    SCORING_BY_GATEWAY, /* by the package, as for an executor */
    SCORING_UNKNOWN,    /* its first answer will show */
};

/* One judge. It comes first in the adapter's own struct. */
struct judge {
    const struct judge_calls *calls;

    /* How a grader wants to be treated. The adapter may change these at any time. */
    int64_t poll_interval_ms;   /* between polls, and between searches for a ticket in doubt */
    int64_t submit_interval_ms; /* from one `submit` to the next, over all replicas */
    bool takes_turns;           /* see TURN_MS; a `submit_interval_ms` implies it */
    int64_t quiet_until; /* steady time before which no call starts, not even a probe: after a
                            Retry-After, or a refused password */
    enum scoring scoring;
    bool hosts_packages; /* see formats/hosting.h; a problem of the judge's own is still SCORING_OWN
                          */

    bool is_cleaning_up; /* a backend that a reload has dropped is not closed meanwhile */

    /* What an executor can do; see executor.h. */
    bool keeps_builds;
    bool keeps_inputs;  /* so a package's next job is cheaper there than elsewhere */
    bool runs_checkers; /* it takes `argv`, `files` and `env`, and hides the files from others */
    bool joins_programs;

    /* Apart from its languages, its probe shows nothing that the run of a program would not. */
    bool probe_only_surveys;
};

struct judge_calls {
    /* Every call on the backend is over or cancelled by then. */
    void (*close)(struct judge *judge);

    /* Optional. A reload has dropped it and its last call is over, so it may start cleaning up.
     * This can come more than once. */
    void (*retire)(struct judge *judge);

    /* Optional. A cheap look at whether the judge is there, which may also learn what it offers.
     * It passes before any other call is made, and is repeated after a failure. */
    struct call *(*probe)(struct judge *judge, outcome_fn *done, void *context);

    /* Optional. Whether the judge has a language, as of the last probe that passed; before that,
     * whether it could have it. Without this call the judge is taken to have them all. */
    bool (*offers)(const struct judge *judge, const struct backend_language *language);

    /* Optional. The name and version of what compiles a language that it offers, as of the same
     * probe; NULL if that is not known. */
    const char *(*compiler)(const struct judge *judge, const struct backend_language *language);

    /* An executor has this one. It compiles the program at most once, and carries out every run
     * unless `should_stop` says otherwise. */
    struct call *(*execute)(struct judge *judge, struct execution *execution, outcome_fn *done,
                            void *context);

    /* A grader has this one. It leaves the ticket TICKET_PENDING or TICKET_GRADED. OUTCOME_BUSY and
     * OUTCOME_UNFIT say that the judge stored nothing. So does OUTCOME_FAILED with the ticket made
     * TICKET_NEW; any other failure leaves it in doubt. */
    struct call *(*submit)(struct judge *judge, struct ticket *ticket, outcome_fn *done,
                           void *context);

    /* A grader whose judge stores submissions has these three as well. */

    /* Writes into `ticket->notes` what `find` would need. It is in Redis before `submit` starts. It
     * may instead leave the ticket TICKET_PENDING, having found its marker on the judge, or
     * TICKET_GRADED, with a result that needs no judge. */
    struct call *(*prepare)(struct judge *judge, struct ticket *ticket, outcome_fn *done,
                            void *context);

    /* Looks for a TICKET_IN_DOUBT. It becomes TICKET_PENDING if the judge has it, and TICKET_NEW
     * if it has not, or if that will never be known. Otherwise it stays in doubt, to be looked for
     * again. What it writes in the notes is there at the next look, unless the gateway restarts. */
    struct call *(*find)(struct judge *judge, struct ticket *ticket, outcome_fn *done,
                         void *context);

    /* Asks about all pending tickets at once, and grades those that have ended. Trouble with one
     * submission is that ticket's `result`; a failure is the backend's, and the tickets wait. It
     * may stop early and leave some for the next poll, which then comes at once if it sets
     * `*unfinished`. It is cancelled whenever one of its tickets is dropped. */
    struct call *(*poll)(struct judge *judge, struct ticket *const *tickets, size_t count,
                         bool *unfinished, outcome_fn *done, void *context);

    /* A grader whose machines dial in has these two. `slots` is then only a ceiling, and the
     * backend is down while it has no capacity, so its probe must fail then. `problem` is NULL for
     * a job that names none, and `language` is as from ticket_language(). `why` is set for
     * READINESS_ABSENT. */
    int64_t (*capacity)(const struct judge *judge);
    enum readiness (*readiness)(const struct judge *judge, const char *problem,
                                const char *language, struct error *why);

    /* Optional, for a grader that owns its problems. Each needs a probe to have passed. */
    struct call *(*list_problems)(struct judge *judge, struct catalog *catalog, outcome_fn *done,
                                  void *context);
    struct call *(*fetch_statement)(struct judge *judge, struct statement *statement,
                                    outcome_fn *done, void *context);

    /* Optional, for `doctor`, as of the last probe that passed: adds a sentence for each thing that
     * will cause trouble or could be better, with its remedy. */
    void (*advise)(const struct judge *judge, struct string_list *advice);
};

bool judge_offers(const struct judge *judge, const struct backend_language *language);
NEVER_NULL const char *judge_compiler(const struct judge *judge,
                                      const struct backend_language *language); /* or "" */
bool judge_stores_submissions(const struct judge *judge);
bool judge_dials_in(const struct judge *judge);

/* No call on the backend starts for at least so long. */
void judge_keep_quiet(struct judge *judge, int64_t ms);

/* How much longer it wants to be left alone; 0 if it does not. */
int64_t judge_quiet_ms(const struct judge *judge);

enum adapter_kind {
    ADAPTER_EXECUTOR,
    ADAPTER_GRADER
};

struct setting_error {
    const char *key;
    const char *message; /* follows the key's name */
    const char *remedy;
};

struct adapter {
    const char *name;               /* the value of `adapter:` */
    const struct setting *settings; /* its own keys; one without a name ends the table */
    size_t options_size;            /* of the struct that they fill */

    /* Unless 0, defaults for the keys that every backend takes, where the usual ones do not suit.
     */
    const char *problem_type;
    int64_t slots;
    int64_t timeout_ms;

    bool is_external; /* submissions leave the organisation, so `runner.external` must be true */

    enum adapter_kind (*kind)(const void *options);

    /* Optional. What is wrong with options whose keys are each valid; NULL if nothing is. */
    const struct setting_error *(*check)(const void *options);

    /* Optional. What is valid and yet will fail some jobs; NULL if nothing is. */
    const struct setting_error *(*warn)(const void *options);

    /* Optional, for a judge where submissions can take turns: a text that is the same, but for
     * letter case, for backends that would submit side by side as one user. The caller frees it. */
    char *(*account)(const void *options);

    /* Optional: a default for `problem_types` that depends on the options; NULL for the usual. */
    const char *(*default_type)(const void *options);

    /* Optional, for a judge that has no `url`: adds what tells it from other judges, whose speed
     * and whose notes on a ticket would mean something else. */
    void (*describe_site)(const void *options, struct string_list *site);

    /* Sends nothing and cannot fail: a judge that is away shows in the first probe. */
    struct judge *(*open)(const struct judge_setup *setup);

    /* Optional, for a judge that has a `url`: how `init` knows it. See recogniser.h. */
    const struct recogniser *recogniser;
};

/* Every adapter. NULL ends the list. */
extern const struct adapter *const adapters[];

/* The adapter's warning about these options, as a sentence. False if there is none. */
bool adapter_warns(const struct adapter *adapter, const void *options, struct error *warning);

/* By name, in any letter case. NULL if there is none. */
const struct adapter *adapter_find(const char *name);
