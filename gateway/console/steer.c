/* The commands that give an order. */
#include <limits.h>
#include <pwd.h>
#include <unistd.h>

#include "gateway/console/idle.h"
#include "gateway/console/output.h"

static const char *const outcomes[] = {
    [ORDER_OBEYED] = "obeyed",
    [ORDER_REFUSED] = "refused",
    [ORDER_NO_GATEWAY] = "noGateway",
    [ORDER_UNANSWERED] = "unanswered",
};

/* Behind sudo, the person matters more than the account. */
static char *who_am_i(void)
{
    const struct passwd *account = getpwuid(getuid());
    const char *user = getenv("SUDO_USER");
    char host[HOST_NAME_MAX + 1] = "";

    gethostname(host, sizeof host - 1);
    if (!user && account)
        user = account->pw_name;
    return user ? xasprintf("%s@%s", user, host) : xasprintf("%u@%s", getuid(), host);
}

static enum order_end give(struct visit *visit, struct order order, char **message)
{
    if (!visit->client) {
        *message = xasprintf("%s; nothing was changed", visit->error.text);
        return visit->config->redis.url ? ORDER_UNANSWERED : ORDER_NO_GATEWAY;
    }
    char *by = who_am_i();

    order.by = by;
    order.configured = &visit->backends;
    enum order_end end = redis_client_order(visit->client, &order, message);
    free(by);
    return end;
}

static enum exit_status steer(const struct arguments *arguments, enum order_action action)
{
    struct order order = {action, arguments->operands[0], .reason = arguments->reason};
    struct visit visit;
    char *message;

    if (!visit_begin(&visit, arguments))
        return EXIT_USAGE;
    enum order_end end = give(&visit, order, &message);
    bool is_done = end == ORDER_OBEYED;
    json_object *document = json_new_object();

    json_set_string(document, "action", order_action_name(action));
    json_set_string(document, "target", order.target);
    json_set_string(document, "outcome", outcomes[end]);
    json_set_string(document, "message", message);
    if (!is_done)
        output_complaints(message);
    else if (!arguments->json)
        output_text(message);
    if (arguments->wait) {
        is_done = is_done && idle_await(&visit, order.target);
        json_set_bool(document, "idle", is_done);
    }
    if (arguments->json)
        output_json(json_object_get(document));
    json_object_put(document);
    free(message);
    visit_end(&visit);
    return is_done ? EXIT_DONE : EXIT_RUN_TIME;
}

enum exit_status command_pause(const struct arguments *arguments)
{
    return steer(arguments, ORDER_PAUSE);
}

enum exit_status command_resume(const struct arguments *arguments)
{
    return steer(arguments, ORDER_RESUME);
}

enum exit_status command_drain(const struct arguments *arguments)
{
    return steer(arguments, ORDER_DRAIN);
}

enum exit_status command_enable(const struct arguments *arguments)
{
    return steer(arguments, ORDER_ENABLE);
}

enum exit_status command_retry(const struct arguments *arguments)
{
    return steer(arguments, ORDER_RETRY);
}

enum exit_status command_fail(const struct arguments *arguments)
{
    return steer(arguments, ORDER_FAIL);
}

enum exit_status command_reload(const struct arguments *arguments)
{
    return steer(arguments, ORDER_RELOAD);
}
