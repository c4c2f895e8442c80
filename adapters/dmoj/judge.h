/* One of the configured judges: its connection, what it has, and what it is doing. */
#pragma once

#include "adapters/dmoj/channel.h"
#include "adapters/dmoj/dmoj.h"
#include "protocol/base/timer.h"

/* Hears of one submission, until judge_release() or `lost`. */
struct follower {
    int64_t submission_id;
    void (*received)(struct follower *follower, json_object *packet);
    void (*lost)(struct follower *follower, const char *why);
};

struct judge {
    struct bridge *bridge;
    const struct dmoj_account *account;
    char *absence; /* why it left or was last refused; NULL if it has not dialled */
    char *twin;    /* the address of another connection with its id and key; NULL if none came */

    /* While it is connected. */
    struct channel *channel;
    json_object *executors;   /* an object, by DMOJ's key for the language */
    json_object *problems;    /* by id: the steady time until which others are better for it */
    json_object *case_counts; /* by a problem's id, since the judge last listed its problems */
    struct timer *pinger;
    int64_t pings;
    int64_t awaited_ping; /* its answer shows that unwanted work has stopped; 0 if there is none */
    struct follower *follower;
};

extern const struct frame_limits judge_frame_limits;

void judge_init(struct judge *judge, struct bridge *bridge, const struct dmoj_account *account);
void judge_destroy(struct judge *judge);

/* For a handshake whose key is right. It takes the channel over, unless it refuses. */
bool judge_welcome(struct judge *judge, struct channel *channel, json_object *handshake,
                   const char *peer, struct error *error);

bool judge_is_connected(const struct judge *judge);
bool judge_is_free(const struct judge *judge);
bool judge_has_problem(const struct judge *judge, const char *problem);

/* The key as the judge spells it; NULL if it has no such executor. */
const char *judge_executor(const struct judge *judge, const char *key);

/* For a while after it has failed on a problem, other judges are better for that one. */
void judge_shun(struct judge *judge, const char *problem);
bool judge_is_shunned(const struct judge *judge, const char *problem);

/* A judge does not say how many cases a problem has, but it reports every one, also those that it
 * skips. So this notes a submission's count, and fails if a connected judge has shown more. */
bool judge_check_case_count(struct judge *judge, const char *problem, size_t count,
                            struct error *error);

/* Sends a request, which it takes over, to a free judge. */
void judge_assign(struct judge *judge, json_object *request, struct follower *follower);

/* Unless the judge has said its last word, it is stopped before it gets more work. */
void judge_release(struct judge *judge, bool has_finished);
