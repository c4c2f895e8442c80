#include "tests/unit/simulation/simulation.h"

#include "protocol/base/text.h"
#include "protocol/problem/package.h"

struct simulation sim;

static struct parts {
    struct backend_config backends[SIM_MAX_BACKENDS];
    struct backend_language languages[SIM_MAX_BACKENDS][3];
    struct renewal *renewal;
    struct intake *intake;
    struct timer *review;
    struct workspace workspace;
    char *cache_folder;
    char *work_folder;
} parts;

void sim_reset(uint64_t seed)
{
    struct error error;

    fake_loop_reset(seed);
    log_set_level(getenv("AJ_TEST_LOG") ? LOG_LEVEL_DEBUG : LOG_LEVEL_ERROR + 1);
    memset(&parts, 0, sizeof parts);
    memset(&sim, 0, sizeof sim);
    sim.config = (struct config){.server.lease_ms = 10 * MINUTE_MS,
                                 .jobs = {.patience_ms = 5 * MINUTE_MS, .max_parked = 1000},
                                 .judging = {.retries = 3, .spread = true},
                                 .backends = parts.backends};
    sim.folder = allocated(file_make_temporary_folder(&error));
}

void sim_add_judge(struct sim_judge *judge)
{
    static char *types[] = {STANDARD_IO_TYPE, NULL};
    static const char *const unlisted[] = {"python3", "cpp17-gcc", NULL};
    struct backend_language *languages = parts.languages[sim.config.backend_count];
    struct backend_config *config = &parts.backends[sim.config.backend_count++];

    *config = (struct backend_config){.name = (char *)judge->name,
                                      .group = (char *)judge->name,
                                      .adapter = &fake_judge_adapter,
                                      .options = judge,
                                      .kind = judge->kind,
                                      .slots = judge->slots,
                                      .priority = judge->priority,
                                      .timeout_ms = judge->timeout_ms,
                                      .time_factor = 1,
                                      .problem_types = {types, 1},
                                      .lists_languages = judge->languages[0] != NULL,
                                      .languages = languages};
    for (const char *const *id = judge->languages[0] ? judge->languages : unlisted; *id; id++)
        languages[config->language_count++] = (struct backend_language){
            .id = (char *)*id, .language = language_find(*id), .probe_source = "probe"};
}

/* As the daemon does after any change. */
static void review(void *context)
{
    (void)context;
    intake_consider(parts.intake);
    pool_expect_work(sim.jobs.pool, intake_expects_jobs(parts.intake));
}

static void on_change(void *context)
{
    (void)context;
    timer_ensure(parts.review, 0);
}

static void on_job_moved(void *context, const struct job *job)
{
    (void)context;
    (void)job;
}

void sim_start(void)
{
    static struct redis redis;
    struct jobs *jobs = &sim.jobs;
    struct error error;

    parts.cache_folder = xasprintf("%s/cache", sim.folder);
    parts.work_folder = xasprintf("%s/work", sim.folder);
    assert_true(file_make_folders(parts.work_folder, &error));
    parts.workspace =
        (struct workspace){.work_folder = parts.work_folder, .cache_folder = parts.cache_folder};
    *jobs = (struct jobs){.workspace = &parts.workspace,
                          .loop = loop_new(),
                          .config = &sim.config,
                          .redis = &redis,
                          .work_folder = parts.work_folder,
                          .changed = on_change,
                          .moved = on_job_moved,
                          .is_alone = true};
    parts.review = timer_new(jobs->loop, review, NULL);
    jobs->pool = pool_new(&(struct pool_setup){.loop = jobs->loop,
                                               .config = &sim.config,
                                               .work_folder = parts.work_folder,
                                               .awaits_absences = true,
                                               .changed = on_change});
    jobs->cache = package_cache_new(jobs->loop, NULL, parts.cache_folder, parts.work_folder, GIB);
    parts.renewal = renewal_new(jobs);
    parts.intake = intake_new(jobs, parts.renewal);
}

void sim_stop(void)
{
    struct jobs *jobs = &sim.jobs;
    struct error error;

    while (jobs->held || jobs->ended)
        job_free(jobs->held ? jobs->held : jobs->ended);
    intake_free(parts.intake);
    renewal_free(parts.renewal);
    package_cache_free(jobs->cache);
    pool_free(jobs->pool);
    json_cache_clear(&jobs->documents);
    timer_free(parts.review);
    loop_free(jobs->loop);
    fake_server_clear();
    fake_redis_clear();
    assert_true(file_remove_tree(sim.folder, &error));
    free(parts.cache_folder);
    free(parts.work_folder);
    free(sim.folder);
}

void sim_submit_many(size_t count, struct sim_job job)
{
    for (size_t i = 0; i < count; i++)
        sim_submit(job);
}

void sim_finish(const struct sim_job *job, int64_t within_ms)
{
    const struct sim_job *end = job ? job + 1 : sim.submitted + sim.job_count;
    int64_t deadline = clock_steady_ms() + within_ms;

    for (job = job ? job : sim.submitted; job < end; job++) {
        while (!job->is_finished && clock_steady_ms() < deadline)
            fake_loop_run_for(SIM_LATENCY_MS);
        if (!job->is_finished)
            fail_msg("job %s is not finished after %s", job->id,
                     clock_format_duration(within_ms).text);
    }
}

int sim_count_leased(void)
{
    int count = 0;

    for (size_t i = 0; i < sim.job_count; i++)
        count += sim.submitted[i].is_leased;
    return count;
}

int sim_count_verdicts(const char *verdict)
{
    int count = 0;

    for (size_t i = 0; i < sim.job_count; i++)
        count += sim.submitted[i].is_finished && text_equal(sim.submitted[i].verdict, verdict);
    return count;
}

struct backend *sim_backend(const struct sim_judge *judge)
{
    size_t count, i = 0;
    const struct backend *const *backends = pool_backends(sim.jobs.pool, &count);

    while (backend_config(backends[i])->options != judge)
        i++;
    return (struct backend *)backends[i];
}

void sim_set_redis_down(bool is_down)
{
    sim.redis_is_down = is_down;
    if (is_down)
        jobs_go_on_unsaved(&sim.jobs);
    else
        jobs_write_back(&sim.jobs);
    on_change(NULL);
}
