#include "gateway/ledger/ledger.h"

#include "protocol/base/text.h"

/* A private Redis needs a moment to start, and that is not worth a warning. */
#define QUIET_TRIES 7

extern const char hello_script[];

struct script ledger_script(const struct ledger *ledger, const char *source)
{
    return script_begin(source, ledger->setup.config->redis.namespace);
}

static void refuse(struct ledger *ledger, const char *obstacle, const char *found)
{
    const char *namespace = ledger->setup.config->redis.namespace;
    struct error why;

    if (text_equal(obstacle, "schema"))
        error_set(&why,
                  "Redis holds layout %s in the namespace \"%s\", and this gateway knows only "
                  "layout " LEDGER_SCHEMA ". Upgrade it, or set another redis.namespace",
                  found, namespace);
    else
        error_set(&why,
                  "a gateway with another key (%s) is using the namespace \"%s\". Give both the "
                  "same key file, or set another redis.namespace",
                  found, namespace);
    ledger->setup.refused(ledger->setup.context, why.text);
}

static void on_hello(void *context, const redisReply *reply)
{
    struct ledger *ledger = context;
    const char *answer = reply_text(reply_item(reply, 0));

    ledger->hello = NULL;
    if (!reply)
        return;
    if (!text_equal(answer, "ok")) {
        refuse(ledger, answer, reply_text(reply_item(reply, 1)));
        return;
    }
    log_info("connected to Redis");
    ledger->open = true;
    ledger->complained = false;
    ledger->early_tries = QUIET_TRIES;
    ledger->setup.opened(ledger->setup.context);
}

static void on_connected(void *context)
{
    struct ledger *ledger = context;
    struct script script = ledger_script(ledger, hello_script);

    script_key(&script, "schema", "");
    script_key(&script, "private:fingerprint", "");
    script_key(&script, "instances", "");
    script_text(&script, LEDGER_SCHEMA);
    script_text(&script, ledger->setup.fingerprint);
    script_text(&script, ledger->setup.instance_id);
    script_prefix(&script, "instance:");
    ledger->hello = script_send(&script, ledger->link, on_hello, ledger);
}

static void on_lost(void *context, const char *why)
{
    struct ledger *ledger = context;
    bool was_open = ledger->open;

    ledger->open = false;
    if (ledger->private_redis && ledger->early_tries < QUIET_TRIES) {
        ledger->early_tries++;
    } else if (!ledger->complained) {
        ledger->complained = true;
        log_warning("Redis is unavailable, so no new job is claimed until it is back: %s", why);
    }
    if (was_open)
        ledger->setup.lost(ledger->setup.context);
}

struct ledger *ledger_new(const struct ledger_setup *setup, struct error *error)
{
    const struct config *config = setup->config;
    struct private_redis *private_redis = NULL;

    if (!config->redis.url) {
        private_redis = private_redis_open(config->state_dir, true, error);
        if (!private_redis || !private_redis_ensure(private_redis, error)) {
            private_redis_close(private_redis);
            return NULL;
        }
    }

    struct ledger *ledger = xcalloc(1, sizeof *ledger);
    ledger->setup = *setup;
    ledger->run = clock_wall_ms();
    ledger->history_ms = config->jobs.history_ms;
    ledger->private_redis = private_redis;
    ledger->link = link_new(&(struct link_setup){.loop = setup->loop,
                                                 .config = &config->redis,
                                                 .private_redis = private_redis,
                                                 .starts_private_redis = private_redis != NULL,
                                                 .connected = on_connected,
                                                 .lost = on_lost,
                                                 .context = ledger});
    return ledger;
}

void ledger_free(struct ledger *ledger)
{
    call_cancel(&ledger->hello);
    link_free(ledger->link);
    if (ledger->private_redis)
        private_redis_stop(ledger->private_redis);
    private_redis_close(ledger->private_redis);
    free(ledger);
}

bool ledger_is_open(const struct ledger *ledger)
{
    return ledger->open && link_is_up(ledger->link);
}

bool ledger_is_settled(const struct ledger *ledger)
{
    return !ledger_is_open(ledger) || !link_is_busy(ledger->link);
}
