#include "gateway/pool/sickness.h"

#define SLOWDOWN_MARGIN 1.3 /* around the one that its limits allow for */

#define RESULTS_KEPT 50
#define OVERRULED_TO_GO_OUT 5
#define OVERRULED_OUT_MS (5 * MINUTE_MS)

static bool explain_overruling(struct error *why)
{
    error_set(why,
              "it is often overruled: %d or more of its latest losses passed on other backends",
              OVERRULED_TO_GO_OUT);
    return true;
}

static bool find_fault(struct sickness *sickness, const struct speed_report *report,
                       struct error *why)
{
    const struct speed *speed = &sickness->speed;

    if (report->failure) {
        error_set(why, "its speed check failed: %s", report->failure);
        sickness->scrutiny |= SCRUTINY_MANY_RUNS;
        return true;
    }
    if (report->is_timed && (report->scrutiny & SCRUTINY_WAITING) && !speed_is_slow(speed, NULL) &&
        speed_is_stalling(speed, why)) {
        sickness->scrutiny |= SCRUTINY_WAITING;
        return true;
    }
    return false;
}

/* Longer limits make up for a slow machine, so its check can still vouch for runs that had them.
 * Nothing makes up for a fault, and what ran during one is distrusted once it is over. */
bool sickness_take_check(struct sickness *sickness, const struct speed_report *report,
                         struct error *why)
{
    bool was_faulty = sickness->is_faulty;

    sickness->is_faulty = find_fault(sickness, report, why);
    if (sickness->is_faulty)
        return true;

    bool is_slow = report->is_timed && speed_is_slow(&sickness->speed, why);
    double slowdown = is_slow ? speed_slowdown(&sickness->speed) : 1;

    if (was_faulty || slowdown > sickness->slowdown_allowed * SLOWDOWN_MARGIN ||
        slowdown < sickness->slowdown_allowed / SLOWDOWN_MARGIN)
        sickness->distrusted_at = clock_steady_ms();
    sickness->slowdown_allowed = slowdown;
    for (unsigned scrutiny = 0; scrutiny < SCRUTINY_SETS; scrutiny++)
        if (!(scrutiny & ~report->scrutiny))
            sickness->passed_at[scrutiny] = report->began;
    return is_slow || (clock_steady_ms() < sickness->overruled_until && explain_overruling(why));
}

static int count_overrulings(const struct sickness *sickness)
{
    return __builtin_popcountll(sickness->overrulings & ((UINT64_C(1) << RESULTS_KEPT) - 1));
}

void sickness_note_result(struct sickness *sickness)
{
    sickness->overrulings <<= 1;
}

/* A participant can cause overrulings too, with a program that fails at random. So they count as a
 * share of all its results, of which one participant has little while the pool is needed, and the
 * last healthy backend is never taken out. */
bool sickness_take_overruling(struct sickness *sickness, const struct sickness *by,
                              struct error *why)
{
    sickness->overrulings = sickness->overrulings << 1 | 1;
    sickness->overruled++;
    if (by->is_sick ||
        count_overrulings(sickness) < OVERRULED_TO_GO_OUT + 2 * count_overrulings(by))
        return false;
    sickness->overrulings = 0;
    sickness->overruled_until = clock_steady_ms() + OVERRULED_OUT_MS;
    return explain_overruling(why);
}

bool sickness_accept(struct sickness *sickness)
{
    bool is_slow =
        speed_is_slow(&sickness->speed, NULL) || speed_is_stalling(&sickness->speed, NULL);

    sickness->overruled_until = 0;
    if (is_slow)
        speed_accept(&sickness->speed);
    return is_slow;
}

void sickness_begin(struct sickness *sickness)
{
    if (!sickness->is_sick)
        sickness->since = clock_steady_ms();
    sickness->is_sick = true;
}

void sickness_end(struct sickness *sickness)
{
    sickness->is_sick = false;
    sickness->slowdown_allowed = 1;
    sickness->scrutiny = 0;
}
