#include "gateway/redis/guest.h"

#include "gateway/redis/client.h"
#include "gateway/redis/sharing.h"
#include "protocol/base/text.h"

struct guest {
    struct arbiter arbiter;
    struct redis redis; /* only what sharing.h uses: it never opens the namespace */
    const char *job_id;
    char *ticket;
    struct call *saving;

    struct call ticket_wait;
    ticket_kept_fn *ticket_kept; /* NULL unless a submission waits for the write */
    decision_fn *turn_decided;
    void *context; /* of whichever of the two is awaited */
};

static void on_guest_saved(void *context, const redisReply *reply)
{
    struct guest *guest = context;
    ticket_kept_fn *kept = guest->ticket_kept;

    guest->saving = NULL;
    if (reply && kept) {
        guest->ticket_kept = NULL;
        kept(guest->context);
    }
}

/* Also after each reconnection, since a write may have been cut off. */
static void save_guest(void *context)
{
    struct guest *guest = context;

    if (!link_is_up(guest->redis.link))
        return;
    call_cancel(&guest->saving);
    guest->saving =
        shares_save_guest(&guest->redis, guest->job_id, guest->ticket, on_guest_saved, guest);
}

static void stop_awaiting_ticket(struct call *call)
{
    CONTAINER_OF(call, struct guest, ticket_wait)->ticket_kept = NULL;
}

static struct call *keep_ticket(void *store, const char *record, ticket_kept_fn *done,
                                void *context)
{
    struct guest *guest = store;

    text_replace(&guest->ticket, record);
    guest->ticket_kept = done;
    guest->context = context;
    save_guest(guest);
    return done ? &guest->ticket_wait : NULL;
}

static void on_guest_turn_decided(void *context, const struct decision *decision, bool is_foreign)
{
    struct guest *guest = context;

    (void)is_foreign;
    guest->turn_decided(guest->context, decision);
}

static struct call *take_turn(const struct arbiter *arbiter, const struct turn_request *request,
                              decision_fn *done, void *context)
{
    struct guest *guest = (struct guest *)arbiter;

    if (!link_is_up(guest->redis.link))
        return arbiter_decide(arbiter, (struct decision){.wait_ms = 50}, done, context);
    guest->turn_decided = done;
    guest->context = context;
    save_guest(guest);
    return shares_take_turn(&guest->redis, request, on_guest_turn_decided, guest);
}

static void pass_turn(const struct arbiter *arbiter, const struct turn_request *request,
                      json_object *previous)
{
    struct guest *guest = (struct guest *)arbiter;

    if (link_is_up(guest->redis.link))
        shares_pass_turn(&guest->redis, request, previous);
}

static void on_guest_link_lost(void *context, const char *why)
{
    (void)context;
    log_warning("Redis is unavailable, and nothing is sent without it: %s", why);
}

struct guest *guest_new(struct loop *loop, const struct config *config, const char *job_id)
{
    struct error error;
    struct redis_client *client = redis_client_open(&config->redis, config->state_dir, &error);

    if (!client) {
        log_line(config->redis.url ? LOG_LEVEL_WARNING : LOG_LEVEL_DEBUG,
                 "no turns are taken with a gateway, since Redis cannot be reached: %s",
                 error.text);
        return NULL;
    }
    redis_client_close(client);

    struct guest *guest = xcalloc(1, sizeof *guest);
    *guest = (struct guest){
        .arbiter = arbiter_alone(loop),
        .redis = {.setup = {.loop = loop, .config = config, .instance_id = job_id},
                  .run = clock_wall_ms(),
                  .private_redis = config->redis.url
                                       ? NULL
                                       : private_redis_open(config->state_dir, false, &error)},
        .job_id = job_id,
        .ticket_wait = {stop_awaiting_ticket}};
    guest->arbiter.take_turn = take_turn;
    guest->arbiter.pass_turn = pass_turn;
    if (!config->redis.url && !guest->redis.private_redis) {
        free(guest);
        return NULL;
    }
    guest->redis.link = link_new(&(struct link_setup){.loop = loop,
                                                      .config = &config->redis,
                                                      .private_redis = guest->redis.private_redis,
                                                      .connected = save_guest,
                                                      .lost = on_guest_link_lost,
                                                      .context = guest});
    return guest;
}

void guest_free(struct guest *guest)
{
    if (!guest)
        return;
    call_cancel(&guest->saving);
    link_free(guest->redis.link);
    private_redis_close(guest->redis.private_redis);
    free(guest->ticket);
    free(guest);
}

const struct arbiter *guest_arbiter(const struct guest *guest)
{
    return guest ? &guest->arbiter : NULL;
}

struct ticket_store guest_tickets(struct guest *guest)
{
    return (struct ticket_store){.keep = guest ? keep_ticket : NULL, .context = guest};
}
