#include "gateway/daemon/steering.h"

#include "gateway/daemon/controls.h"
#include "gateway/redis/command_inbox.h"

struct steering {
    struct daemon *daemon;
    struct inbox *inbox;
    json_object *wishes; /* those in force; NULL until they have been read */
};

/* Sets each backend that has a drain among `these` and none among `those`. */
static void set_drains(struct daemon *daemon, json_object *these, json_object *those, bool drained)
{
    json_object_object_foreach (these, name, wish) {
        const char *backend = control_drained_backend(name);

        (void)wish;
        if (backend && !json_has(those, name))
            controls_drain(daemon, backend, drained);
    }
}

/* Drains come first, so that no job slips onto a backend in between. */
static void on_wished(void *context, json_object *wishes)
{
    struct steering *steering = context;
    struct daemon *daemon = steering->daemon;
    json_object *before = steering->wishes;
    bool is_paused = json_has(wishes, CONTROL_PAUSED);

    set_drains(daemon, wishes, before, true);
    if (before)
        set_drains(daemon, before, wishes, false);
    else
        intake_pause(daemon->intake, false); /* no operator's pause, so the log has no "resumed" */
    if (!before || is_paused != json_has(before, CONTROL_PAUSED))
        controls_pause(daemon, is_paused);
    steering->wishes = json_object_get(wishes);
    json_object_put(before);
}

static bool obey(void *context, const struct order *order, struct buffer *message)
{
    struct daemon *daemon = ((struct steering *)context)->daemon;
    struct error why = {0};
    bool obeyed = true;

    log_info("order from %s: %s%s%s", order->by, order_action_name(order->action),
             *order->target ? " " : "", order->target);

    /* The other orders are wishes, which are in force by now. */
    if (order->action == ORDER_RELOAD)
        obeyed = controls_reload(daemon, message);
    else if (order->action == ORDER_RETRY)
        obeyed = controls_retry(daemon, order->target, &why);
    else if (order->action == ORDER_FAIL)
        obeyed = controls_fail(daemon, order->target, *order->reason ? order->reason : NULL, &why);
    if (!obeyed)
        buffer_add_text(message, why.text);
    return obeyed;
}

struct steering *steering_new(struct daemon *daemon)
{
    struct steering *steering = xcalloc(1, sizeof *steering);

    intake_pause(daemon->intake, true);
    steering->daemon = daemon;
    steering->inbox =
        inbox_new(&(struct inbox_setup){daemon->jobs.redis, on_wished, obey, steering});
    return steering;
}

void steering_free(struct steering *steering)
{
    inbox_free(steering->inbox);
    json_object_put(steering->wishes);
    free(steering);
}

void steering_catch_up(struct steering *steering)
{
    inbox_collect(steering->inbox);
}
