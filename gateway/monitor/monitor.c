#include "gateway/monitor/monitor.h"

#include <unistd.h>

#include "gateway/monitor/findings.h"
#include "gateway/monitor/meter.h"
#include "gateway/monitor/notices.h"

#define TICK_MS (2 * SECOND_MS)
#define SAMPLE_MS 100 /* while jobs are held; otherwise a tick is enough */

static void sample(const struct monitor *monitor)
{
    meter_sample(monitor->meter, replicas_arbiter(monitor->replicas)->replicas);
}

static void on_sample_due(void *context)
{
    struct monitor *monitor = context;

    sample(monitor);
    if (monitor->jobs->held)
        timer_set(monitor->sample, SAMPLE_MS);
}

static void on_unjudged_counted(void *context, const redisReply *reply)
{
    struct monitor *monitor = context;

    monitor->counting = NULL;
    if (reply && reply->integer != monitor->unjudged) {
        monitor->unjudged = reply->integer;
        monitor->jobs->changed(monitor->jobs->context);
    }
}

static void compare_tags(struct monitor *monitor)
{
    enum session_state session = session_state(monitor->jobs->session);

    if (session == SESSION_READY || session == SESSION_PENDING_APPROVAL)
        first_tags_compare(&monitor->first_tags, monitor->jobs->config, monitor->fingerprint);
}

static void on_tick(void *context)
{
    struct monitor *monitor = context;
    const struct jobs *jobs = monitor->jobs;

    timer_set_aligned(monitor->tick, TICK_MS);
    sample(monitor);
    meter_publish(monitor->meter);
    if (!monitor->counting && redis_is_open(jobs->redis))
        monitor->counting = finding_count_unjudged(jobs->redis, on_unjudged_counted, monitor);
    compare_tags(monitor);

    json_object *findings = findings_work_out(monitor);
    notices_follow(monitor->notices, findings);
    json_object_put(findings);
}

void monitor_reconfigure(struct monitor *monitor)
{
    first_tags_clear(&monitor->first_tags);
    compare_tags(monitor);
}

void monitor_note_move(struct monitor *monitor, const struct job *job)
{
    meter_note_move(monitor->meter, job);
    timer_ensure(monitor->sample, SAMPLE_MS);
}

void monitor_flush(struct monitor *monitor)
{
    timer_stop(monitor->tick);
    compare_tags(monitor); /* even the shortest run may have registered them */
    sample(monitor);
    meter_publish(monitor->meter);
}

void monitor_start(struct monitor *monitor)
{
    const struct jobs *jobs = monitor->jobs;

    gethostname(monitor->host, sizeof monitor->host - 1);
    monitor->meter = meter_new(jobs, monitor->intake);
    monitor->notices = notices_new(jobs);
    monitor->sample = timer_new(jobs->loop, on_sample_due, monitor);
    monitor->tick = timer_new(jobs->loop, on_tick, monitor);
    timer_set(monitor->tick, TICK_MS);
}

void monitor_destroy(struct monitor *monitor)
{
    call_cancel(&monitor->counting);
    timer_free(monitor->tick);
    timer_free(monitor->sample);
    notices_free(monitor->notices);
    meter_free(monitor->meter);
    first_tags_clear(&monitor->first_tags);
    string_list_clear(&monitor->postponed);
}
