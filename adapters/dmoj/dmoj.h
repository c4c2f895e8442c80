/* DMOJ. Its judges dial in, and the gateway plays the part of a DMOJ site that is called the
 * bridge.
 *
 * A connection must first show a judge's id and key (handshake.c). From then on it is a machine
 * (machine.c), which takes one submission at a time (submit.c, request.c) and pushes the results as
 * they come (transcript.c). channel.c and frame.c carry the packets, and inventory.c tells `doctor`
 * and `export` what the judges have. A package is judged from a folder that the judges read
 * (problems_dir.c).
 *
 * A judge that breaks the protocol or falls silent is disconnected. DMOJ stores nothing, so its
 * submission is simply sent again, under another id. */
#pragma once

#include "adapters/adapter.h"
#include "adapters/dmoj/channel.h"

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
    struct tls_files tls;
    char *problems_dir; /* may be NULL */
    int64_t keep_unused_ms;
};

struct bridge {
    struct judge judge;
    const struct judge_setup *setup;
    const struct dmoj_options *options;
    struct socket_address socket;
    struct dmoj_listener *listener; /* NULL until a probe has bound the port */
    struct dmoj_handshakes *handshakes;
    struct machine *machines; /* one for each account, connected or not */
    size_t machine_count;
    int64_t last_submission_id;
    struct problems_dir *problems_dir; /* NULL without one */
    char *last_refusal;                /* of a connection that named no known judge; may be NULL */

    /* For a command that only looks. */
    struct timer *all_present; /* a probe's, while it waits for the judges to dial */
    json_object *inventory;    /* as of the last probe that passed */
};

struct call *dmoj_submit(struct judge *judge, struct ticket *ticket, outcome_fn *done,
                         void *context);
enum readiness dmoj_readiness(const struct judge *judge, const char *problem, const char *language,
                              struct error *why);
