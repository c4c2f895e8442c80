#include "gateway/export/origin.h"

#include <sodium.h>
#include <sys/param.h>

#include "gateway/export/dial_in.h"
#include "protocol/base/retry.h"
#include "protocol/base/text.h"
#include "protocol/problem/package.h"

#define CALL_LIMIT_MS (10 * MINUTE_MS) /* only a backstop: adapters limit their own requests */
#define DIAL_IN_POLL_MS 100

typedef struct call *start_fn(struct origin *origin, void *argument);

const struct backend_config *origin_find(const struct config *config, const char *name,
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

const char *origin_problem_type(const struct backend_config *config)
{
    return config->adapter->problem_type ? config->adapter->problem_type : REMOTE_TYPE;
}

json_object *origin_remote_props(const char *type, const char *judge, const char *problem)
{
    json_object *props = json_new_object();
    json_object *remote = json_new_object();

    json_set_string(remote, "judge", judge);
    json_set_string(remote, "problem", problem);
    json_set_string(props, "type", type);
    json_set(props, "remote", remote);
    return props;
}

json_object *origin_languages(const struct backend_config *config, const struct judge *backend,
                              const struct catalog *catalog)
{
    if (!config->language_count)
        return json_new_strings(&catalog->languages);
    json_object *ids = json_new_array();

    for (size_t i = 0; i < config->language_count; i++)
        if (!backend->calls->offers || backend->calls->offers(backend, &config->languages[i]))
            json_append(ids, json_new_string(config->languages[i].id));
    return ids;
}

void origin_open(struct origin *origin, struct foreground *foreground, const struct config *config,
                 const struct backend_config *backend, const char *folder)
{
    *origin = (struct origin){
        .foreground = foreground,
        .config = backend,
        .patience_ms = config->jobs.patience_ms,
        .setup = {.loop = foreground->loop,
                  .name = backend->name,
                  .options = backend->options,
                  .work_folder = folder,
                  .only_looks = true},
    };
    randombytes_buf(origin->setup.secret, sizeof origin->setup.secret);
    origin->backend = backend->adapter->open(&origin->setup);
}

void origin_close(struct origin *origin)
{
    origin->backend->calls->close(origin->backend);
}

static void on_outcome(void *context, enum outcome outcome, const char *why)
{
    struct origin *origin = context;

    origin->outcome = outcome;
    if (why)
        error_set(&origin->why, "%s", why);
    foreground_resume(origin->foreground);
}

/* Makes a call as soon as the judge allows, and again for as long as it is busy. */
static bool ask(struct origin *origin, start_fn *start, void *argument, struct error *error)
{
    int64_t give_up_at = clock_steady_ms() + origin->patience_ms;
    struct backoff backoff = BACKOFF_QUICK;

    for (int64_t pause_ms = 0;; pause_ms = backoff_next(&backoff, 0)) {
        int64_t now = clock_steady_ms();

        pause_ms = MAX(pause_ms, origin->backend->quiet_until - now);
        if (pause_ms && now + pause_ms > give_up_at)
            return error_set(error, "it cannot be asked again within jobs.patience%s%s",
                             *origin->why.text ? ": " : "", origin->why.text);
        if (!foreground_pause(origin->foreground, pause_ms, error) ||
            !foreground_await(origin->foreground, start(origin, argument), CALL_LIMIT_MS, error))
            return false;
        if (origin->outcome != OUTCOME_BUSY)
            return origin->outcome == OUTCOME_DONE || error_set(error, "%s", origin->why.text);
    }
}

static struct call *start_probe(struct origin *origin, void *unused)
{
    (void)unused;
    return origin->backend->calls->probe(origin->backend, on_outcome, origin);
}

static bool await_dial_in(struct origin *origin, struct error *error)
{
    int64_t give_up_at = clock_steady_ms() + dial_in_announce(origin->config, origin->patience_ms);

    while (clock_steady_ms() < give_up_at && !origin->backend->calls->capacity(origin->backend))
        if (!foreground_pause(origin->foreground, DIAL_IN_POLL_MS, error))
            return false;
    return ask(origin, start_probe, NULL, error);
}

bool origin_reach(struct origin *origin, struct error *error)
{
    const struct judge_calls *calls = origin->backend->calls;

    if (!calls->probe || ask(origin, start_probe, NULL, error))
        return true;
    if (calls->capacity && dial_in_port_is_taken(error->text))
        error_set(error, "%s; %s", origin->why.text, DIAL_IN_PORT_REMEDY);
    else if (calls->capacity && await_dial_in(origin, error))
        return true;
    return error_prefix(error, "cannot reach %s", origin->config->name);
}

static struct call *start_listing(struct origin *origin, void *catalog)
{
    catalog_clear(catalog);
    return origin->backend->calls->list_problems(origin->backend, catalog, on_outcome, origin);
}

bool origin_list(struct origin *origin, struct catalog *catalog, struct error *error)
{
    return ask(origin, start_listing, catalog, error) ||
           error_prefix(error, "cannot list the problems of %s", origin->config->name);
}

static struct call *start_fetching(struct origin *origin, void *statement)
{
    return origin->backend->calls->fetch_statement(origin->backend, statement, on_outcome, origin);
}

bool origin_fetch(struct origin *origin, struct statement *statement, struct error *error)
{
    statement->format = STATEMENT_NONE;
    return !origin->backend->calls->fetch_statement ||
           ask(origin, start_fetching, statement, error) ||
           error_prefix(error, "cannot fetch the statement");
}
