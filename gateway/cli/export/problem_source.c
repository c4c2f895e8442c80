#include "gateway/cli/export/problem_source.h"

#include <errno.h>
#include <sodium.h>
#include <string.h>
#include <sys/param.h>

#include "protocol/base/retry.h"
#include "protocol/base/text.h"
#include "protocol/problem/package.h"

#define CALL_LIMIT_MS (10 * MINUTE_MS) /* only a backstop: adapters limit their own requests */
#define DIAL_IN_POLL_MS 100

typedef struct call *start_fn(struct problem_source *source, void *argument);

const struct backend_config *problem_source_find(const struct config *config, const char *name,
                                                 struct error *error)
{
    const struct backend_config *found = NULL;

    for (size_t i = 0; i < config->backend_count; i++) {
        const struct backend_config *backend = &config->backends[i];

        if (text_equal(backend->name, name) || (!found && text_equal(backend->group, name)))
            found = backend;
    }
    if (found && found->kind == ADAPTER_GRADER)
        return found;
    if (found)
        error_set(error, "%s only runs programs, and has no problems of its own", name);
    else
        error_set(error, "%s has no backend or group called \"%s\"", config->path, name);
    return NULL;
}

const char *problem_source_type(const struct backend_config *config)
{
    return config->adapter->problem_type ? config->adapter->problem_type : REMOTE_TYPE;
}

json_object *problem_source_remote_props(const char *type, const char *judge, const char *problem)
{
    json_object *props = json_new_object();
    json_object *remote = json_new_object();

    json_set_string(remote, "judge", judge);
    json_set_string(remote, "problem", problem);
    json_set_string(props, "type", type);
    json_set(props, "remote", remote);
    return props;
}

json_object *problem_source_languages(const struct backend_config *config,
                                      const struct judge *backend, const struct catalog *catalog)
{
    if (!config->language_count)
        return json_new_strings(&catalog->languages);
    json_object *ids = json_new_array();

    for (size_t i = 0; i < config->language_count; i++)
        if (!backend->calls->offers || backend->calls->offers(backend, &config->languages[i]))
            json_append(ids, json_new_string(config->languages[i].id));
    return ids;
}

void problem_source_open(struct problem_source *source, struct waiter *waiter,
                         const struct config *config, const struct backend_config *backend,
                         const char *folder)
{
    *source = (struct problem_source){
        .waiter = waiter,
        .config = backend,
        .patience_ms = config->jobs.patience_ms,
        .setup = {.loop = waiter->loop,
                  .name = backend->name,
                  .options = backend->options,
                  .work_folder = folder,
                  .only_looks = true},
    };
    randombytes_buf(source->setup.secret, sizeof source->setup.secret);
    source->judge = backend->adapter->open(&source->setup);
}

void problem_source_close(struct problem_source *source)
{
    source->judge->calls->close(source->judge);
}

static void on_call_ended(void *context, enum outcome outcome, const char *why)
{
    struct problem_source *source = context;

    source->outcome = outcome;
    if (why)
        error_set(&source->why, "%s", why);
    waiter_resume(source->waiter);
}

/* Makes a call as soon as the judge allows, and again for as long as it is busy. */
static bool ask(struct problem_source *source, start_fn *start, void *argument, struct error *error)
{
    int64_t give_up_at = clock_steady_ms() + source->patience_ms;
    struct backoff backoff = BACKOFF_QUICK;

    for (int64_t pause_ms = 0;; pause_ms = backoff_next(&backoff, 0)) {
        int64_t now = clock_steady_ms();

        pause_ms = MAX(pause_ms, source->judge->quiet_until - now);
        if (pause_ms && now + pause_ms > give_up_at)
            return error_set(error, "it cannot be asked again within jobs.patience%s%s",
                             *source->why.text ? ": " : "", source->why.text);
        if (!waiter_pause(source->waiter, pause_ms, error) ||
            !waiter_await(source->waiter, start(source, argument), CALL_LIMIT_MS, error))
            return false;
        if (source->outcome != OUTCOME_BUSY)
            return source->outcome == OUTCOME_DONE || error_set(error, "%s", source->why.text);
    }
}

static struct call *start_probe(struct problem_source *source, void *unused)
{
    (void)unused;
    return source->judge->calls->probe(source->judge, on_call_ended, source);
}

static bool await_dial_in(struct problem_source *source, struct error *error)
{
    int64_t give_up_at = clock_steady_ms() + dial_in_announce(source->config, source->patience_ms);

    while (clock_steady_ms() < give_up_at && !source->judge->calls->capacity(source->judge))
        if (!waiter_pause(source->waiter, DIAL_IN_POLL_MS, error))
            return false;
    return ask(source, start_probe, NULL, error);
}

bool problem_source_reach(struct problem_source *source, struct error *error)
{
    const struct judge_calls *calls = source->judge->calls;

    if (!calls->probe || ask(source, start_probe, NULL, error))
        return true;
    if (calls->capacity && dial_in_port_is_taken(error->text))
        error_set(error, "%s; %s", source->why.text, DIAL_IN_PORT_REMEDY);
    else if (calls->capacity && await_dial_in(source, error))
        return true;
    return error_prefix(error, "cannot reach %s", source->config->name);
}

static struct call *start_listing(struct problem_source *source, void *catalog)
{
    catalog_clear(catalog);
    return source->judge->calls->list_problems(source->judge, catalog, on_call_ended, source);
}

bool problem_source_list(struct problem_source *source, struct catalog *catalog,
                         struct error *error)
{
    return ask(source, start_listing, catalog, error) ||
           error_prefix(error, "cannot list the problems of %s", source->config->name);
}

static struct call *start_fetching(struct problem_source *source, void *statement)
{
    return source->judge->calls->fetch_statement(source->judge, statement, on_call_ended, source);
}

bool problem_source_fetch(struct problem_source *source, struct statement *statement,
                          struct error *error)
{
    statement->format = STATEMENT_NONE;
    return !source->judge->calls->fetch_statement ||
           ask(source, start_fetching, statement, error) ||
           error_prefix(error, "cannot fetch the statement");
}

/* A DMOJ judge that has long found nobody tries once a minute. */
#define WAIT_MS (70 * SECOND_MS)

int64_t dial_in_announce(const struct backend_config *config, int64_t patience_ms)
{
    int64_t wait_ms = MIN(patience_ms, WAIT_MS);

    log_info("%s: waiting up to %s for a judge to dial in", config->name,
             clock_format_duration(wait_ms).text);
    return wait_ms;
}

bool dial_in_port_is_taken(const char *why)
{
    return strstr(why, strerror(EADDRINUSE));
}

const char *lookup_type(const struct backend_config *grader)
{
    const struct string_list *served = &grader->problem_types;
    const char *type = problem_source_type(grader);

    return string_list_has(served, type) || !served->count ? type : served->items[0];
}

static json_object *find_props(struct problem_source *source, const char *problem,
                               struct error *error)
{
    struct catalog catalog = {0};
    json_object *props = NULL;

    if (problem_source_reach(source, error) && problem_source_list(source, &catalog, error)) {
        for (size_t i = 0; i < catalog.count && !props; i++)
            if (text_equal(catalog.entries[i].id, problem))
                props = json_object_get(catalog.entries[i].props);
        if (!props)
            error_set(error, "%s has no problem \"%s\"", source->config->name, problem);
    }
    catalog_clear(&catalog);
    return props;
}

json_object *lookup_props(const struct config *config, const struct backend_config *grader,
                          const char *judge, const char *problem, const char *folder,
                          struct error *error)
{
    struct waiter waiter;
    struct problem_source source;

    if (text_equal(problem_source_type(grader), REMOTE_TYPE))
        return problem_source_remote_props(lookup_type(grader), judge, problem);
    waiter_open(&waiter);
    problem_source_open(&source, &waiter, config, grader, folder);
    json_object *props = find_props(&source, problem, error);

    problem_source_close(&source);
    waiter_close(&waiter);
    return props;
}
