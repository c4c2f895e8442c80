/* Redis keeps steps of 10 s for half a day, and steps of an hour for `jobs.history`. A reading
 * takes the finer ones if they reach back far enough, a page at a time, and adds them up into no
 * more points than a plot can show. */
#include "gateway/redis/figures.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "protocol/base/text.h"

#define FINE_STEP_MS (10 * SECOND_MS)
#define FINE_KEEP_MS (12 * HOUR_MS)
#define DEFAULT_RANGE_MS (15 * MINUTE_MS)
#define MAX_POINTS 200
#define PAGE_SIZE 250
#define BINS_PER_DOUBLING 4
#define VERDICT_PREFIX "verdict:"

extern const char add_figures_script[], view_figures_script[];

static const char *const figure_names[FIGURE_COUNT] = {
    [FIGURE_DELIVERED] = "delivered",
    [FIGURE_FAILED] = "failed",
    [FIGURE_FAILED_ATTEMPTS] = "failedAttempts",
    [FIGURE_OVERRULED] = "overruled",
    [FIGURE_WAIT_MS] = "waitMs",
    [FIGURE_COMPILE_MS] = "compileMs",
    [FIGURE_RUN_MS] = "runMs",
    [FIGURE_GRADE_MS] = "gradeMs",
    [FIGURE_DELIVER_MS] = "deliverMs",
    [FIGURE_SPAN_MS] = "spanMs",
    [FIGURE_FULL_MS] = "fullMs",
    [FIGURE_BUSY_MS] = "busyMs",
    [FIGURE_USABLE_MS] = "usableMs",
};

const struct time_use time_uses[] = {
    {"waitMs", "waiting"},     {"compileMs", "compiling"},  {"runMs", "running"},
    {"gradeMs", "on graders"}, {"deliverMs", "delivering"}, {NULL, NULL},
};

static const struct {
    const char *bins, *median, *p95;
} duration_names[DURATION_COUNT] = {
    [DURATION_WAIT] = {"waitBins", "waitMedianMs", "waitP95Ms"},
    [DURATION_JUDGE] = {"judgeBins", "judgeMedianMs", "judgeP95Ms"},
    [DURATION_TOTAL] = {"totalBins", "totalMedianMs", "totalP95Ms"},
};

const char *verdict_kind_name(enum verdict_kind kind)
{
    if (kind < VERDICT_PARTIAL)
        return test_reason_verdict((enum test_reason)kind);
    return kind == VERDICT_PARTIAL ? "Partial" : "other";
}

enum verdict_kind verdict_kind_of(const char *verdict)
{
    enum verdict_kind kind = 0;

    while (kind < VERDICT_OTHER && (!verdict || strcasecmp(verdict, verdict_kind_name(kind)) != 0))
        kind++;
    return kind;
}

void figures_count_duration(struct figures *figures, enum duration duration, int64_t ms)
{
    long bin = lround(BINS_PER_DOUBLING * log2((double)MAX(ms, 1)));

    figures->bins[duration][MIN(bin, FIGURES_BINS - 1)]++;
    if (duration == DURATION_TOTAL)
        figures->longest_ms = MAX(figures->longest_ms, ms);
}

/* add_figures.lua does the same, for those who read Redis directly. */
int64_t figures_percentile(const struct figures *figures, enum duration duration, int percent)
{
    const uint32_t *bins = figures->bins[duration];
    int64_t count = 0, seen = 0;

    for (int bin = 0; bin < FIGURES_BINS; bin++)
        count += bins[bin];
    for (int bin = 0; bin < FIGURES_BINS && count; bin++) {
        seen += bins[bin];
        if (seen * 100 >= count * percent)
            return MIN(llround(exp2((double)bin / BINS_PER_DOUBLING)), figures->longest_ms);
    }
    return 0;
}

/* Writing. */

struct script figures_begin_share(const struct redis *redis)
{
    struct script script = redis_script(redis, add_figures_script);

    script_key(&script, "private:figures:10s", "");
    script_key(&script, "private:figures:1h", "");
    script_key(&script, "figures:backends", "");
    script_prefix(&script, "figures:10s");
    script_prefix(&script, "figures:1h");
    script_number(&script, MIN(FINE_KEEP_MS, redis->history_ms));
    script_number(&script, redis->history_ms);
    return script;
}

static void set_bins(json_object *fields, const char *name, const uint32_t *bins)
{
    struct buffer text = {0};

    for (int bin = 0; bin < FIGURES_BINS; bin++)
        if (bins[bin])
            buffer_printf(&text, "%s%d:%" PRIu32, text.length ? " " : "", bin, bins[bin]);
    json_set_string(fields, name, text.data);
    buffer_clear(&text);
}

void figures_add_to_share(struct script *share, const char *backend, const struct figures *figures)
{
    json_object *fields = json_new_object();

    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        if (figures->sums[figure])
            json_set_int(fields, figure_names[figure], figures->sums[figure]);
    for (enum verdict_kind kind = 0; kind < VERDICT_KIND_COUNT; kind++) {
        if (!figures->verdicts[kind])
            continue;
        char *name = xasprintf(VERDICT_PREFIX "%s", verdict_kind_name(kind));

        json_set_int(fields, name, figures->verdicts[kind]);
        free(name);
    }
    if (figures->longest_ms)
        json_set_int(fields, "longestMs", figures->longest_ms);
    for (enum duration duration = 0; duration < DURATION_COUNT; duration++)
        set_bins(fields, duration_names[duration].bins, figures->bins[duration]);
    script_field(share, backend, json_print(fields));
    json_object_put(fields);
}

/* Reading. */

struct figures_reading {
    struct call call;
    struct call *command;
    struct link *link;
    char *namespace;
    char *backend; /* empty for the pool */
    int64_t since, until;
    int64_t stored_ms; /* the length of the steps that are read */
    int64_t step_ms;   /* and of the points */
    int64_t read_until;

    int64_t point_at; /* the end of the point that is being added up; 0 before the first */
    struct figures point;
    struct figures total;
    json_object *points;

    view_done_fn *done;
    void *context;
};

static void add_bins(uint32_t *bins, char *text)
{
    while (*text) {
        unsigned long bin = strtoul(text, &text, 10);

        if (*text != ':')
            return;
        bins[MIN(bin, FIGURES_BINS - 1)] += (uint32_t)strtoul(text + 1, &text, 10);
    }
}

/* The fields that are worked out from others are passed over. */
static void add_field(struct figures *figures, const char *name, char *value)
{
    int64_t number = strtoll(value, NULL, 10);

    if (strncmp(name, VERDICT_PREFIX, strlen(VERDICT_PREFIX)) == 0)
        figures->verdicts[verdict_kind_of(name + strlen(VERDICT_PREFIX))] += number;
    if (text_equal(name, "longestMs"))
        figures->longest_ms = MAX(figures->longest_ms, number);
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        if (text_equal(name, figure_names[figure]))
            figures->sums[figure] += number;
    for (enum duration duration = 0; duration < DURATION_COUNT; duration++)
        if (text_equal(name, duration_names[duration].bins))
            add_bins(figures->bins[duration], value);
}

static double mean_slots(int64_t slot_ms, int64_t ms)
{
    return ms > 0 ? round((double)slot_ms * 100 / (double)ms) / 100 : 0;
}

static void describe_verdicts(json_object *object, const struct figures *figures)
{
    json_object *verdicts = json_new_object();
    int64_t total_ms = 0;

    for (enum verdict_kind kind = 0; kind < VERDICT_KIND_COUNT; kind++)
        if (figures->verdicts[kind])
            json_set_int(verdicts, verdict_kind_name(kind), figures->verdicts[kind]);
    json_set(object, "verdicts", verdicts);
    for (enum figure figure = FIGURE_WAIT_MS; figure <= FIGURE_DELIVER_MS; figure++) {
        json_set_int(object, figure_names[figure], figures->sums[figure]);
        total_ms += figures->sums[figure];
    }
    json_set_int(object, "meanMs", total_ms / figures->sums[FIGURE_DELIVERED]);
    json_set_int(object, "longestMs", figures->longest_ms);
    for (enum duration duration = 0; duration < DURATION_COUNT; duration++) {
        json_set_int(object, duration_names[duration].median,
                     figures_percentile(figures, duration, 50));
        json_set_int(object, duration_names[duration].p95,
                     figures_percentile(figures, duration, 95));
    }
}

/* A backend has no figures for the time in which it was idle, and that counts too. */
static json_object *describe(const struct figures_reading *reading, const struct figures *figures,
                             int64_t length_ms)
{
    const int64_t *sums = figures->sums;
    int64_t span_ms = MAX(sums[FIGURE_SPAN_MS], *reading->backend ? length_ms : 0);
    json_object *object = json_new_object();

    for (enum figure figure = 0; figure <= FIGURE_OVERRULED; figure++)
        json_set_int(object, figure_names[figure], sums[figure]);
    json_set_int(object, "spanMs", span_ms);
    json_set_int(object, "fullMs", sums[FIGURE_FULL_MS]);
    json_set_number(object, "busySlots", mean_slots(sums[FIGURE_BUSY_MS], span_ms));
    json_set_number(object, "usableSlots",
                    mean_slots(sums[FIGURE_USABLE_MS], sums[FIGURE_SPAN_MS]));
    if (sums[FIGURE_DELIVERED] > 0)
        describe_verdicts(object, figures);
    return object;
}

static void end_point(struct figures_reading *reading)
{
    if (!reading->point_at)
        return;
    int64_t began = reading->point_at - reading->step_ms;
    json_object *point =
        describe(reading, &reading->point, MIN(reading->step_ms, clock_wall_ms() - began));

    json_set_int(point, "at", reading->point_at);
    json_append(reading->points, point);
    reading->point = (struct figures){0};
}

static void take_step(struct figures_reading *reading, const redisReply *entry)
{
    const redisReply *fields = reply_item(entry, 1);
    int64_t at = strtoll(reply_text(reply_item(entry, 0)), NULL, 10);
    int64_t point_at = (at + reading->step_ms - 1) / reading->step_ms * reading->step_ms;

    reading->read_until = at;
    if (at <= reading->since || point_at - reading->step_ms >= reading->until ||
        at - reading->stored_ms >= reading->until)
        return;
    if (point_at != reading->point_at)
        end_point(reading);
    reading->point_at = point_at;
    for (size_t i = 0; reply_item(fields, i + 1); i += 2) {
        add_field(&reading->point, reply_item(fields, i)->str, reply_item(fields, i + 1)->str);
        add_field(&reading->total, reply_item(fields, i)->str, reply_item(fields, i + 1)->str);
    }
}

static json_object *conclude(struct figures_reading *reading, const redisReply *backends)
{
    json_object *document = json_new_object(), *names = json_new_array();

    end_point(reading);
    for (size_t i = 0; reply_item(backends, i); i++)
        json_append(names, json_new_string(reply_text(reply_item(backends, i))));
    json_set_int(document, "since", reading->since);
    json_set_int(document, "until", reading->until);
    json_set_int(document, "stepMs", reading->step_ms);
    json_set(document, "points", json_object_get(reading->points));
    json_set(document, "total",
             describe(reading, &reading->total, reading->until - reading->since));
    json_set(document, "backends", names);
    return document;
}

static void figures_reading_free(struct call *call)
{
    struct figures_reading *reading = (struct figures_reading *)call;

    call_cancel(&reading->command);
    json_object_put(reading->points);
    free(reading->backend);
    free(reading->namespace);
    free(reading);
}

static void ask_page(struct figures_reading *reading);

static void on_page_read(void *context, const redisReply *reply)
{
    struct figures_reading *reading = context;
    const redisReply *entries = reply_item(reply, 0), *backends = reply_item(reply, 1);

    reading->command = NULL;
    for (size_t i = 0; reply_item(entries, i); i++)
        take_step(reading, reply_item(entries, i));
    if (reply && !backends) {
        ask_page(reading);
        return;
    }
    json_object *document = reply ? conclude(reading, backends) : NULL;
    reading->done(reading->context, document);
    json_object_put(document);
    figures_reading_free(&reading->call);
}

static void ask_page(struct figures_reading *reading)
{
    bool is_fine = reading->stored_ms == FINE_STEP_MS;
    struct script script = script_begin(view_figures_script, reading->namespace);
    char *scope = xasprintf("%s%s", *reading->backend ? ":" : "", reading->backend);

    script_key(&script, is_fine ? "figures:10s" : "figures:1h", scope);
    script_key(&script, "figures:backends", "");
    if (!is_fine)
        script_key(&script, "private:figures:1h", "");
    script_key(&script, "private:figures:10s", "");
    script_text(&script, reading->backend);
    script_number(&script, reading->read_until + 1);
    script_number(&script, reading->until + reading->stored_ms);
    script_number(&script, PAGE_SIZE);
    reading->command = script_send(&script, reading->link, on_page_read, reading);
    free(scope);
}

static int64_t choose_step(int64_t range_ms, int64_t least_ms)
{
    static const int64_t steps_ms[] = {FINE_STEP_MS,  30 * SECOND_MS, MINUTE_MS,   2 * MINUTE_MS,
                                       5 * MINUTE_MS, HOUR_MS,        2 * HOUR_MS, 6 * HOUR_MS,
                                       DAY_MS,        7 * DAY_MS,     30 * DAY_MS};
    size_t i = 0;

    while (i + 1 < COUNT_OF(steps_ms) &&
           (steps_ms[i] < least_ms || range_ms / steps_ms[i] > MAX_POINTS))
        i++;
    return steps_ms[i];
}

struct call *figures_read(struct link *link, const char *namespace, const struct view *view,
                          view_done_fn *done, void *context)
{
    struct figures_reading *reading = xcalloc(1, sizeof *reading);
    int64_t now = clock_wall_ms();
    int64_t until = view->until_ms > 0 ? MIN(view->until_ms, now) : now;
    int64_t since = MIN(view->since_ms > 0 ? view->since_ms : until - DEFAULT_RANGE_MS, until);

    reading->call.cancel = figures_reading_free;
    reading->link = link;
    reading->namespace = xstrdup(namespace);
    reading->backend = xstrdup(view->filter.backend ? view->filter.backend : "");
    reading->since = reading->read_until = MAX(since, 0);
    reading->until = until;
    reading->stored_ms = now - since <= FINE_KEEP_MS + MINUTE_MS ? FINE_STEP_MS : HOUR_MS;
    reading->step_ms = choose_step(until - since, reading->stored_ms);
    reading->points = json_new_array();
    reading->done = done;
    reading->context = context;
    ask_page(reading);
    return &reading->call;
}
