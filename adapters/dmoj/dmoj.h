/* DMOJ. Its judges dial in, and the gateway plays the part of a DMOJ site that is called the
 * bridge.
 *
 * A connection comes through the listener and waits in the lobby until it shows a key. From then on
 * it is a judge, which takes one submission at a time and pushes the results as they come. */
#pragma once

#include "adapters/adapter.h"
#include "adapters/dmoj/listener.h"

struct dmoj_account {
    char *id;
    char *key;
};

struct dmoj_options {
    char *listen;
    struct setting_records machines; /* of struct dmoj_account */
    int64_t time_limit_ms;           /* 0 if not given */
    int64_t memory_limit_bytes;      /* the same */
    int64_t handshake_timeout_ms;
    int64_t silence_timeout_ms;
};

struct bridge {
    struct judge judge;
    const struct judge_setup *setup;
    const struct dmoj_options *options;
    struct dmoj_address endpoint;
    struct listener *listener; /* NULL until a probe has bound the port */
    struct lobby *lobby;
    struct machine *machines; /* one for each account, connected or not */
    size_t machine_count;
    int64_t last_submission_id;

    /* For a command that only looks. */
    struct timer *all_present; /* a probe's, while it waits for the judges to dial */
    json_object *survey;       /* as of the last probe that passed */
};

/* A judge has come, gone or become free, or has other problems now. */
void bridge_changed(struct bridge *bridge);

size_t bridge_count_connected(const struct bridge *bridge);

struct call *dmoj_probe(struct judge *judge, outcome_fn *done, void *context);
struct call *dmoj_submit(struct judge *judge, struct ticket *ticket, outcome_fn *done,
                         void *context);
enum readiness dmoj_readiness(const struct judge *judge, const char *problem, const char *language,
                              struct error *why);
