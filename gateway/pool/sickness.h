/* Whether an executor that answers can be believed: the rules that health.c applies to its speed
 * checks and to the losses that are overruled. Times are steady. */
#pragma once

#include "gateway/pool/speed.h"

struct sickness {
    bool is_sick;
    int64_t since;
    struct speed speed;
    double slowdown_allowed; /* what its limits are stretched by; above 1 only while it is slow */
    int64_t overruled;       /* losses of its that other backends did not bear out */

    int64_t distrusted_at;            /* no run that began before then is vouched for */
    int64_t passed_at[SCRUTINY_SETS]; /* when the latest passed check of each scrutiny began */
    unsigned scrutiny;                /* that it must pass to be well again */
    bool is_faulty;                   /* its latest check found more than slowness */
    uint64_t overrulings; /* a bit for each result and each overruling, the latest lowest */
    int64_t overruled_until;
};

struct speed_report {
    int64_t began;
    unsigned scrutiny;
    bool is_timed;       /* false if it failed, or the judge cannot run the speed check */
    const char *failure; /* NULL if the program ran right */
};

/* Each of these two is true, with the reason, if it is sick by what it is told. */
bool sickness_take_check(struct sickness *sickness, const struct speed_report *report,
                         struct error *why);

/* A test that it failed has passed on another backend. */
bool sickness_take_overruling(struct sickness *sickness, const struct sickness *by,
                              struct error *why);

void sickness_note_result(struct sickness *sickness);

/* The operator takes it as it is. True if it was slow, and has a new baseline. */
bool sickness_accept(struct sickness *sickness);

void sickness_begin(struct sickness *sickness);
void sickness_end(struct sickness *sickness);
