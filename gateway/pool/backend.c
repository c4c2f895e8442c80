/* Opening a backend opens its judge, and gives it slots, health, turns and perhaps a poller. Each
 * of those reports its changes here, and the pool is told. A reload keeps a backend whose settings
 * are the same, and retires any other, which is closed once its last attempt has ended. */
#include "gateway/pool/backend.h"

#include <string.h>
#include <utlist.h>

#include "gateway/pool/poller.h"
#include "gateway/pool/turns.h"
#include "protocol/base/text.h"
#include "protocol/base/timer.h"

/* A judge that stores submissions can have thousands of slots, and must not get as many calls. */
#define MAX_SENDING 16

#define REMEMBERED_PACKAGES 16

struct backend {
    struct backend_context context;
    const struct backend_list *list;
    const struct config *latest;    /* holds `context.config` */
    const struct config *opened_by; /* holds the adapter's options and the languages */
    struct judge_setup judge_setup;
    struct slots *slots;
    struct health *health;
    struct poller *poller;
    struct turns *turns;
    struct good_sources *good_sources;
    int64_t attempts;
    struct attempt *attempt_list;
    int64_t passed_over;
    unsigned inputs[REMEMBERED_PACKAGES]; /* that its judge has been sent; a ring */
    size_t inputs_count;
    uint64_t version;
    struct backend *next; /* among the retired */
};

bool needs_equal(const struct needs *a, const struct needs *b)
{
    return a->checks == b->checks && a->takes_executor == b->takes_executor &&
           a->takes_grader == b->takes_grader && text_equal(a->problem_type, b->problem_type) &&
           text_equal(a->language, b->language) && text_equal(a->judge, b->judge) &&
           text_equal(a->problem, b->problem) && text_equal(a->backend, b->backend) &&
           text_equal(a->site, b->site) && text_equal(a->shadow, b->shadow) &&
           text_equal(a->interactor_language, b->interactor_language);
}

bool backend_is_called(const struct backend_config *config, const char *name)
{
    return text_equal(name, config->name) || text_equal(name, config->group);
}

const struct backend_context *backend_context(const struct backend *backend)
{
    return &backend->context;
}

const struct backend_config *backend_config(const struct backend *backend)
{
    return backend->context.config;
}

struct judge *backend_judge(const struct backend *backend)
{
    return backend->context.judge;
}

struct slots *backend_slots(const struct backend *backend)
{
    return backend->slots;
}

struct health *backend_health(const struct backend *backend)
{
    return backend->health;
}

const struct health_status *backend_status(const struct backend *backend)
{
    return health_status(backend->health);
}

struct turns *backend_turns(const struct backend *backend)
{
    return backend->turns;
}

struct good_sources *backend_good_sources(const struct backend *backend)
{
    return backend->good_sources;
}

struct poller *backend_poller(const struct backend *backend)
{
    return backend->poller;
}

bool backend_is_drained(const struct backend *backend)
{
    return backend->context.is_drained;
}

bool backend_is_absent(const struct backend *backend)
{
    return context_is_absent(&backend->context);
}

int64_t backend_absent_until(const struct backend *backend)
{
    const struct hours *hours = backend->context.config->hours;
    int64_t from = clock_wall_ms();

    if (!backend_is_absent(backend) ||
        (backend->context.is_drained &&
         !(json_member_int(backend->list->drains.until, backend->context.name, &from) && from)))
        return 0;
    return hours && !hours_include(hours, from) ? hours_next_change(hours, from) : from;
}

uint64_t backend_version(const struct backend *backend)
{
    return backend->version;
}

const struct backend_language *backend_language(const struct backend *backend, const char *id)
{
    for (size_t i = 0; i < backend->context.config->language_count; i++)
        if (text_equal(backend->context.languages[i].id, id))
            return &backend->context.languages[i];
    return NULL;
}

enum scoring backend_scoring(const struct backend *backend)
{
    return backend->context.config->kind == ADAPTER_EXECUTOR ? SCORING_BY_GATEWAY
                                                             : backend->context.judge->scoring;
}

bool backend_decides_scoring_before(const struct backend *a, const struct backend *b)
{
    const struct backend_config *of_a = a->context.config, *of_b = b->context.config;

    if (of_a->priority != of_b->priority)
        return of_a->priority < of_b->priority;
    return of_a->kind != of_b->kind ? of_a->kind == ADAPTER_EXECUTOR : of_a < of_b;
}

bool backend_runs_checkers(const struct backend *backend)
{
    return backend->context.judge->runs_checkers &&
           backend->context.config->checkers_only == backend->list->keeps_checkers_apart;
}

static bool suits_role(const struct backend *backend, const struct needs *needs)
{
    const struct judge *judge = backend->context.judge;
    const struct backend_language *interactor =
        backend_language(backend, needs->interactor_language);

    if (needs->checks)
        return backend_runs_checkers(backend);
    if (needs->interactor_language &&
        !(judge->joins_programs && interactor && health_has_language(backend->health, interactor)))
        return false;
    return !backend->context.config->checkers_only;
}

static bool serves_in_some_language(const struct backend *backend, const struct needs *needs)
{
    const struct backend_config *config = backend->context.config;

    /* `judge --backend` may name a shadow. */
    if (!backend->list->only && !text_equal(needs->shadow, config->shadow ? config->name : NULL))
        return false;
    if (!(config->kind == ADAPTER_EXECUTOR ? needs->takes_executor && suits_role(backend, needs)
                                           : needs->takes_grader))
        return false;
    if (needs->backend)
        return text_equal(needs->backend, config->name) &&
               text_equal(needs->site, config->site.hex);
    return (!needs->judge || backend_is_called(config, needs->judge)) &&
           string_list_has(&config->problem_types, needs->problem_type);
}

bool backend_serves(const struct backend *backend, const struct needs *needs)
{
    const struct backend_language *language = backend_language(backend, needs->language);

    return serves_in_some_language(backend, needs) &&
           (needs->backend || (language ? health_has_language(backend->health, language)
                                        : backend->context.config->language_count == 0));
}

bool backend_lacks_only_language(const struct backend *backend, const struct needs *needs)
{
    const struct backend_language *language = backend_language(backend, needs->language);

    return language && backend->context.config->kind == ADAPTER_EXECUTOR &&
           !health_has_language(backend->health, language) &&
           serves_in_some_language(backend, needs);
}

enum readiness backend_readiness(const struct backend *backend, const struct needs *needs,
                                 struct error *why)
{
    const struct judge *judge = backend->context.judge;

    if (!judge->calls->readiness)
        return READINESS_FREE;
    const struct backend_language *listed = backend_language(backend, needs->language);
    const char *judge_id = listed ? listed->judge_id : NULL;

    return judge->calls->readiness(judge, needs->problem, judge_id ? judge_id : needs->language,
                                   why);
}

double backend_time_factor(const struct backend *backend)
{
    return backend->context.config->time_factor *
           backend_status(backend)->sickness.slowdown_allowed;
}

int64_t backend_capacity(const struct backend *backend)
{
    const struct judge *judge = backend->context.judge;
    int64_t slots = backend->context.config->slots;

    return judge_dials_in(judge) ? MIN(judge->calls->capacity(judge), slots) : slots;
}

int64_t backend_usable_slots(const struct backend *backend)
{
    const struct health_status *status = backend_status(backend);

    if (backend_is_absent(backend) || backend->context.is_retired)
        return 0;
    if (status->state == HEALTH_ON_TRIAL)
        return 1;
    return health_takes_work(backend->health) && !status->suspicions ? backend_capacity(backend)
                                                                     : 0;
}

int64_t backend_busy_slots(const struct backend *backend)
{
    return slots_busy(backend->slots);
}

int64_t backend_free_slots(const struct backend *backend)
{
    const struct judge *judge = backend->context.judge;
    int64_t busy = slots_busy(backend->slots);

    if (slots_are_paused(backend->slots) || slots_are_reserved(backend->slots) ||
        judge_quiet_ms(judge))
        return 0;
    int64_t free_slots = backend_usable_slots(backend) - busy;

    if (!backend->context.config->shadow)
        free_slots = MIN(free_slots, backend->list->cap.max - backend->list->cap.busy);
    if (judge_stores_submissions(judge))
        free_slots =
            MIN(free_slots, MAX_SENDING - (busy - slots_in_stage(backend->slots, SLOT_WATCHING)));
    return MAX(free_slots, 0);
}

void backend_try_language(struct backend *backend, const struct backend_language *language)
{
    if (backend_free_slots(backend) > 0)
        health_try_language(backend->health, language);
}

void backend_add_attempts(struct backend *backend, int count)
{
    backend->attempts += count;
    context_load_changed(&backend->context);
}

int64_t backend_attempts(const struct backend *backend)
{
    return backend->attempts;
}

struct attempt **backend_attempt_list(const struct backend *backend)
{
    return &((struct backend *)backend)->attempt_list;
}

int64_t backend_passed_over(const struct backend *backend)
{
    return backend->passed_over;
}

void backend_set_passed_over(struct backend *backend, int64_t count)
{
    backend->passed_over = count;
}

bool backend_has_inputs(const struct backend *backend, unsigned inputs)
{
    for (size_t i = 0; inputs && i < REMEMBERED_PACKAGES; i++)
        if (backend->inputs[i] == inputs)
            return true;
    return false;
}

void backend_note_inputs(struct backend *backend, unsigned inputs)
{
    if (inputs && backend->context.judge->keeps_inputs && !backend_has_inputs(backend, inputs))
        backend->inputs[backend->inputs_count++ % REMEMBERED_PACKAGES] = inputs;
}

static void on_backend_changed(void *owner, bool health_too)
{
    struct backend *backend = owner;

    backend->version++;
    backend->list->changed(backend->list->context, health_too);
}

static void on_judge_changed(void *context)
{
    struct backend *backend = context;

    if (!backend->health) /* it is being opened or closed */
        return;
    if (backend->context.judge->calls->capacity)
        health_note_machines(backend->health);
    if (backend->context.is_retired)
        on_backend_changed(backend, false);
}

static bool is_drained_in(const struct backend_list *list, const struct backend_config *config)
{
    return json_has(list->drains.until, config->name) ||
           (config->drained && !list->ignores_absences &&
            !string_list_has(&list->drains.enabled, config->name));
}

static bool is_off_hours_in(const struct backend_list *list, const struct backend_config *config)
{
    return config->hours && !list->ignores_absences &&
           !hours_include(config->hours, clock_wall_ms());
}

static void review_absence(struct backend *backend)
{
    struct backend_context *context = &backend->context;
    bool is_drained = is_drained_in(backend->list, context->config);
    bool is_off_hours = is_off_hours_in(backend->list, context->config);

    if (context->is_drained != is_drained) {
        log_info("backend %s is %s", context->name, is_drained ? "drained" : "enabled");
        context->is_drained = is_drained;
        context_health_changed(context);
    }
    if (context->is_off_hours != is_off_hours) {
        log_info("backend %s is %s its hours", context->name, is_off_hours ? "outside" : "within");
        context->is_off_hours = is_off_hours;
        health_note_hours(backend->health);
    }
}

/* Hours change at whole minutes. Looking at each also follows a clock that has been set. */
static void review_absences(void *context)
{
    struct backend_list *list = context;

    for (size_t i = 0; i < list->count; i++) {
        review_absence(list->items[i]);
        if (list->items[i]->context.config->hours)
            timer_ensure(list->change_of_hours, MINUTE_MS - clock_wall_ms() % MINUTE_MS);
    }
}

static struct backend *backend_open(struct backend_list *list, const struct config *whole,
                                    const struct backend_config *config,
                                    const struct backend *former)
{
    struct backend *backend = xcalloc(1, sizeof *backend);
    struct backend_context *context = &backend->context;

    *backend = (struct backend){
        .context = {.loop = list->loop,
                    .arbiter = list->arbiter,
                    .work_folder = list->work_folder,
                    .name = config->name,
                    .config = config,
                    .languages = config->languages,
                    .patience_ms = whole->jobs.patience_ms,
                    .cap = &list->cap,
                    .is_drained = is_drained_in(list, config),
                    .is_off_hours = is_off_hours_in(list, config),
                    .changed = on_backend_changed,
                    .owner = backend},
        .list = list,
        .latest = config_hold(whole),
        .opened_by = config_hold(whole),
        .judge_setup = {.loop = list->loop,
                        .name = config->name,
                        .options = config->options,
                        .work_folder = list->work_folder,
                        .only_looks = list->only_looks,
                        .takes_packages = string_list_has(&config->problem_types, STANDARD_IO_TYPE),
                        .changed = on_judge_changed,
                        .context = backend},
    };
    memcpy(backend->judge_setup.secret, list->secret, JUDGE_SECRET_BYTES);
    context->judge = config->adapter->open(&backend->judge_setup);
    backend->slots = slots_new(context);
    backend->health = health_new(context, backend->slots, former ? former->health : NULL);
    backend->good_sources = good_sources_new();
    backend->turns = turns_new(context, backend->health);
    if (context->judge->calls->poll)
        backend->poller = poller_new(context, backend->health);
    return backend;
}

static void backend_close(struct backend *backend)
{
    health_free(backend->health);
    backend->health = NULL;
    slots_free(backend->slots);
    turns_free(backend->turns);
    poller_free(backend->poller);
    good_sources_free(backend->good_sources);
    backend->context.judge->calls->close(backend->context.judge);
    config_free(backend->latest);
    config_free(backend->opened_by);
    free(backend);
}

struct backend *backend_list_find(const struct backend_list *list, const char *name)
{
    for (size_t i = 0; i < list->count; i++)
        if (text_equal(list->items[i]->context.name, name))
            return list->items[i];
    return NULL;
}

static struct backend *keep_or_open(struct backend_list *list, const struct config *whole,
                                    const struct backend_config *config)
{
    struct backend *backend = backend_list_find(list, config->name);

    if (!backend || !backend_is_same(backend->context.config, config))
        return backend_open(list, whole, config, backend);

    const struct config *former = backend->latest;
    backend->context.is_retired = false;
    backend->context.config = config;
    backend->context.patience_ms = whole->jobs.patience_ms;
    backend->latest = config_hold(whole);
    config_free(former);
    context_health_changed(&backend->context);
    return backend;
}

void backend_list_follow(struct backend_list *list, const struct config *config)
{
    struct backend **items = xcalloc(config->backend_count, sizeof(struct backend *));
    size_t count = 0;

    for (size_t i = 0; i < list->count; i++)
        list->items[i]->context.is_retired = true;
    list->cap.max = config->pool.max_slots ? config->pool.max_slots : INT64_MAX;
    list->keeps_checkers_apart = list->has_grader = false;
    for (size_t i = 0; i < config->backend_count; i++) {
        const struct backend_config *entry = &config->backends[i];

        list->keeps_checkers_apart |= entry->checkers_only;
        list->has_grader |= entry->kind == ADAPTER_GRADER;
        if (!list->only || entry->checkers_only || backend_is_called(entry, list->only))
            items[count++] = keep_or_open(list, config, entry);
    }
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i]->context.is_retired)
            LL_PREPEND(list->retired, list->items[i]);
    free(list->items);
    list->items = items;
    list->count = count;
    if (!list->change_of_hours)
        list->change_of_hours = timer_new(list->loop, review_absences, list);
    review_absences(list);
}

static void drains_clear(struct drains *drains)
{
    json_object_put(drains->until);
    string_list_clear(&drains->enabled);
}

void backend_list_drain(struct backend_list *list, struct drains drains)
{
    drains_clear(&list->drains);
    list->drains = drains;
    review_absences(list);
}

const struct slot_request **backend_list_slots(const struct backend_list *list, const char *name,
                                               size_t *count)
{
    const struct backend *backend = backend_list_find(list, name);
    const struct slot_request **requests = NULL;

    *count = 0;
    if (backend)
        slots_list(backend->slots, &requests, count);
    LL_FOREACH (list->retired, backend)
        if (text_equal(backend->context.name, name))
            slots_list(backend->slots, &requests, count);
    return requests;
}

void backend_list_close_idle(struct backend_list *list,
                             void (*closing)(void *context, const struct backend *backend))
{
    for (struct backend **link = &list->retired; *link;) {
        struct backend *backend = *link;
        struct judge *judge = backend->context.judge;
        bool is_at_work = slots_busy(backend->slots) || backend->attempts;

        if (!is_at_work && judge->calls->retire)
            judge->calls->retire(judge);
        if (is_at_work || judge->is_cleaning_up) {
            link = &backend->next;
            continue;
        }
        *link = backend->next;
        closing(list->context, backend);
        backend_close(backend);
    }
}

void backend_list_clear(struct backend_list *list)
{
    struct backend *backend, *next;

    for (size_t i = 0; i < list->count; i++)
        backend_close(list->items[i]);
    LL_FOREACH_SAFE (list->retired, backend, next)
        backend_close(backend);
    free(list->items);
    timer_free(list->change_of_hours);
    drains_clear(&list->drains);
}
