/* An executor's speed: what a fixed program takes on it now, against what it usually takes. */
#pragma once

#include "gateway/pool/context.h"

/* What a speed check looks at besides processor time and a long output. Each costs more, or is
 * noisier, so it is for a result that calls for it. */
enum scrutiny {
    SCRUTINY_WAITING = 1,   /* the time on the clock, for a run that hit the wall or idle limit */
    SCRUTINY_MANY_RUNS = 2, /* for a fault that would strike only some runs */
    SCRUTINY_SETS = 4,
};

struct baseline {
    struct sha256 program; /* of the judge's site, the language and the source */
    int64_t time_ms;       /* of the processor; 0 if there is no baseline yet */
    int64_t elapsed_ms;    /* of the whole call */
    int64_t accepted_at;   /* wall time; 0 unless an operator has set it */
    bool is_estimate;      /* from another language, so it is not worth keeping */
};

#define SPEED_RANKS 5

struct speed {
    struct baseline baseline;
    struct baseline others[SPEED_RANKS]; /* of the languages that it was measured in before */
    const struct backend_language
        *language;   /* that it is measured in; NULL before the first time */
    int64_t time_ms; /* these two are of the latest check */
    int64_t elapsed_ms;
    int64_t changes; /* rises with each check, and with each new baseline */
};

/* OUTCOME_DONE says that the program ran right, however slowly, and `speed` has its times. The
 * caller sees to the slot. */
struct call *speed_check(struct speed *speed, const struct backend_context *backend,
                         const struct backend_language *language, unsigned scrutiny,
                         outcome_fn *done, void *context);

/* The latest processor time, as a multiple of the baseline. 1 before the first check. */
double speed_slowdown(const struct speed *speed);

/* Whether the latest check was clearly slower than the baseline. `why` may be NULL. */
bool speed_is_slow(const struct speed *speed, struct error *why);
bool speed_is_stalling(const struct speed *speed, struct error *why); /* by the clock */

/* Makes the latest check the baseline. */
void speed_accept(struct speed *speed);

/* Takes a baseline from before a restart, or from a replica, if it is of the same program. */
void speed_restore(struct speed *speed, const struct baseline *stored);

/* How well a language suits the check; below SPEED_RANKS, and the higher the better. */
int speed_language_rank(const struct backend_language *language);
