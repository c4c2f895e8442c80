/* One of the configured judges: its connection, what it has, and what it is doing. */
#pragma once

#include "adapters/dmoj/channel.h"
#include "adapters/dmoj/dmoj.h"
#include "protocol/base/timer.h"

/* Hears of one submission, until machine_release() or `lost`. */
struct submission_handler {
    int64_t submission_id;
    void (*received)(struct submission_handler *handler, json_object *packet);
    void (*lost)(struct submission_handler *handler, const char *why);
};

struct machine {
    struct bridge *bridge;
    const struct dmoj_account *account;
    char *absence;   /* why it left or was last refused; NULL if it has not dialled */
    char *duplicate; /* the address of another connection with its id and key; NULL if none came */

    /* While it is connected. */
    struct channel *channel;
    json_object *executors;   /* an object, by DMOJ's key for the language */
    json_object *problems;    /* by id: the steady time until which others are better for it */
    json_object *case_counts; /* by a problem's id, since the judge last listed its problems */
    struct timer *pinger;
    int64_t pings;
    int64_t awaited_ping; /* its answer shows that unwanted work has stopped; 0 if there is none */
    struct submission_handler *handler;
};

extern const struct frame_limits machine_frame_limits;

void machine_init(struct machine *machine, struct bridge *bridge,
                  const struct dmoj_account *account);
void machine_destroy(struct machine *machine);

/* For a handshake whose key is right. It takes the channel over, unless it refuses. */
bool machine_accept(struct machine *machine, struct channel *channel, json_object *handshake,
                    const char *peer, struct error *error);

size_t bridge_count_connected(const struct bridge *bridge);
bool machine_is_connected(const struct machine *machine);
bool machine_is_free(const struct machine *machine);
bool machine_has_problem(const struct machine *machine, const char *problem);

/* The key as the judge spells it; NULL if it has no such executor. */
const char *machine_executor(const struct machine *machine, const char *key);

/* For a while after it has failed on a problem, other judges are better for that one. */
void machine_note_failure(struct machine *machine, const char *problem);
void machine_forget_failure(struct machine *machine, const char *problem);
bool machine_failed_lately(const struct machine *machine, const char *problem);

/* A judge does not say how many cases a problem has, but it reports every one, also those that it
 * skips. So this notes a submission's count, and fails if a connected judge has shown more. */
bool machine_check_case_count(struct machine *machine, const char *problem, size_t count,
                              struct error *error);

/* Sends a request, which it takes over, to a free judge. */
void machine_assign(struct machine *machine, json_object *request,
                    struct submission_handler *handler);

/* Unless the judge has said its last word, it is stopped before it gets more work. */
void machine_release(struct machine *machine, bool has_finished);
