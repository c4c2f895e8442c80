/* A check runs the probe program once, with an input that makes it work for about 50 ms. Its first
 * time becomes the baseline, which later and faster checks lower step by step. It never rises by
 * itself, or a machine could slow down by degrees unnoticed.
 *
 * Noise only ever adds time. So a check that looks slow is repeated, and the best time counts. */
#include "gateway/pool/speed.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "gateway/pool/probe.h"
#include "protocol/base/text.h"

#define MAX_TRIES 3

/* A time must pass both. The second allows for a coarse clock, or for a network. */
#define SLOW_FACTOR 2
#define SLOW_EXCESS_MS 20
#define STALLING_FACTOR 10 /* it takes about that to push a right program over the wall limit */
#define STALLING_EXCESS_MS (3 * SECOND_MS)

/* A judge that kills one run in five passes so many once in a thousand times. One that takes a
 * second for a call gets fewer. */
#define MANY_RUNS 32
#define FEWER_RUNS 12
#define RUN_DEADLINE_MS (2 * SECOND_MS)

/* See probes/probe.c. Both have the sum of the plain probe's input. */
#define INPUT_TO_WORK "gateway-aj\n"
#define INPUT_TO_WRITE "wayaj-gate\n"

struct speed_check {
    struct call call;
    struct speed *speed;
    const struct backend_context *backend;
    const struct backend_language *language;
    unsigned scrutiny;
    struct call *probe;
    struct probe_run runs[MANY_RUNS];
    char ids[MANY_RUNS][sizeof "probe99"];
    size_t run_count;
    int tries;
    int64_t began;
    int64_t time_ms;
    outcome_fn *done;
    void *context;
};

double speed_slowdown(const struct speed *speed)
{
    return speed->baseline.time_ms ? (double)speed->time_ms / (double)speed->baseline.time_ms : 1;
}

static bool explain(struct error *why, const char *what, int64_t now_ms, int64_t usual_ms)
{
    if (why)
        error_set(why,
                  "it is %.1f times slower than usual: its speed check took %" PRId64
                  " ms %s, against %" PRId64
                  " ms. If that is its new speed, accept it with `aj-gateway enable`",
                  (double)now_ms / (double)usual_ms, now_ms, what, usual_ms);
    return true;
}

bool speed_is_slow(const struct speed *speed, struct error *why)
{
    int64_t usual_ms = speed->baseline.time_ms;

    return speed->time_ms > MAX(SLOW_FACTOR * usual_ms, usual_ms + SLOW_EXCESS_MS) &&
           explain(why, "of processor time", speed->time_ms, usual_ms);
}

bool speed_is_stalling(const struct speed *speed, struct error *why)
{
    int64_t usual_ms = speed->baseline.elapsed_ms;

    return speed->elapsed_ms > MAX(STALLING_FACTOR * usual_ms, usual_ms + STALLING_EXCESS_MS) &&
           explain(why, "by the clock", speed->elapsed_ms, usual_ms);
}

void speed_accept(struct speed *speed)
{
    speed->baseline.time_ms = speed->time_ms;
    speed->baseline.elapsed_ms = speed->elapsed_ms;
    speed->baseline.accepted_at = clock_wall_ms();
    speed->baseline.is_estimate = false;
    speed->changes++;
}

void speed_restore(struct speed *speed, const struct baseline *stored)
{
    if (speed->language && sha256_equal(&stored->program, &speed->baseline.program) &&
        stored->accepted_at >= speed->baseline.accepted_at && stored->time_ms > 0 &&
        stored->elapsed_ms > 0)
        speed->baseline = *stored;
}

/* Compiled code varies least from run to run, and only these programs do the work. */
int speed_language_rank(const struct backend_language *language)
{
    static const char *const families[SPEED_RANKS - 1] = {"java", "python", "cpp", "c"};

    for (size_t i = 0; i < COUNT_OF(families); i++)
        if (text_equal(language->language->family->name, families[i]))
            return (int)i + 1;
    return 0;
}

/* By an eighth at most, so that one stray figure does little. */
static void lower_towards(int64_t *usual_ms, int64_t ms)
{
    if (ms < *usual_ms - *usual_ms / 8)
        *usual_ms -= *usual_ms / 8;
}

/* A language is changed only while a better one is broken, so the old baseline is kept. */
static void change_language(struct speed *speed, const struct speed_check *check,
                            int64_t elapsed_ms)
{
    const struct backend_language *language = check->language;
    const struct baseline *known = &speed->others[speed_language_rank(language)];
    char *text = xasprintf("%s %s %s", check->backend->config->site.hex, language->id,
                           language->probe_source);
    struct sha256 program = sha256_of(text, strlen(text));

    /* A new baseline must not hide that the machine is known to be slow just now. */
    int64_t slowdown = speed_is_slow(speed, NULL) ? speed->time_ms / speed->baseline.time_ms : 1;

    if (speed->language && !speed->baseline.is_estimate)
        speed->others[speed_language_rank(speed->language)] = speed->baseline;
    speed->language = language;
    speed->baseline = sha256_equal(&known->program, &program)
                          ? *known
                          : (struct baseline){program, MAX(check->time_ms / slowdown, 1),
                                              elapsed_ms, 0, slowdown > 1};
    free(text);
}

static void take_times(struct speed_check *check, int64_t elapsed_ms)
{
    struct speed *speed = check->speed;
    bool is_first = check->tries++ == 0;

    if (speed->language != check->language)
        change_language(speed, check, elapsed_ms);
    speed->time_ms = is_first ? check->time_ms : MIN(speed->time_ms, check->time_ms);
    speed->elapsed_ms = is_first ? elapsed_ms : MIN(speed->elapsed_ms, elapsed_ms);
    speed->changes++;
    lower_towards(&speed->baseline.time_ms, speed->time_ms);
    lower_towards(&speed->baseline.elapsed_ms, speed->elapsed_ms);
}

static void speed_check_free(struct call *call)
{
    call_cancel(&((struct speed_check *)call)->probe);
    free(call);
}

static bool check_runs(void *context, const struct run *runs, struct error *error)
{
    struct speed_check *check = context;

    for (size_t i = 0; i < check->run_count; i++)
        if (!probe_ran_right(&runs[i], check->runs[i].input, error))
            return false;
    check->time_ms = MIN(MAX(runs->result.time_ms, 1), HOUR_MS);
    return true;
}

static void run_program(struct speed_check *check, const char *input, size_t count,
                        outcome_fn *done)
{
    for (size_t i = 0; i < count; i++) {
        snprintf(check->ids[i], sizeof check->ids[i], "probe%.0zu", i % 100);
        check->runs[i] = (struct probe_run){check->ids[i], input, PROBE_LIMITS};
    }
    check->run_count = count;
    check->began = clock_steady_ms();
    check->probe = probe_run_program(
        check->backend,
        (struct probe_program){.language = check->language,
                               .source = check->language->probe_source,
                               .runs = check->runs,
                               .run_count = count,
                               .deadline_ms = probe_deadline_ms(check->backend) +
                                              (int64_t)(count - 1) * RUN_DEADLINE_MS,
                               .check = check_runs,
                               .context = check},
        done, check);
}

static void on_last_run_ended(void *context, enum outcome outcome, const char *why)
{
    struct speed_check *check = context;

    check->probe = NULL;
    check->done(check->context, outcome, why);
    speed_check_free(&check->call);
}

static void on_timed_run_ended(void *context, enum outcome outcome, const char *why)
{
    struct speed_check *check = context;
    const struct speed *speed = check->speed;

    if (outcome != OUTCOME_DONE) {
        on_last_run_ended(check, outcome, why);
        return;
    }
    take_times(check, MAX(clock_steady_ms() - check->began, 1));
    bool looks_slow = speed_is_slow(speed, NULL) ||
                      ((check->scrutiny & SCRUTINY_WAITING) && speed_is_stalling(speed, NULL));

    if (looks_slow && check->tries < MAX_TRIES)
        run_program(check, INPUT_TO_WORK, 1, on_timed_run_ended);
    else if (check->scrutiny & SCRUTINY_MANY_RUNS)
        run_program(check, INPUT_TO_WRITE,
                    speed->baseline.elapsed_ms > SECOND_MS ? FEWER_RUNS : MANY_RUNS,
                    on_last_run_ended);
    else
        on_last_run_ended(check, OUTCOME_DONE, NULL);
}

struct call *speed_check(struct speed *speed, const struct backend_context *backend,
                         const struct backend_language *language, unsigned scrutiny,
                         outcome_fn *done, void *context)
{
    struct speed_check *check = xcalloc(1, sizeof *check);

    *check = (struct speed_check){.call = {speed_check_free},
                                  .speed = speed,
                                  .backend = backend,
                                  .language = language,
                                  .scrutiny = scrutiny,
                                  .done = done,
                                  .context = context};
    run_program(check, INPUT_TO_WORK, 1, on_timed_run_ended);
    return &check->call;
}
