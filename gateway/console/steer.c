/* The commands that give an order. */
#include <limits.h>
#include <pwd.h>
#include <unistd.h>

#include "gateway/console/idle.h"
#include "gateway/console/output.h"

static const char *const outcomes[] = {
    [COMMAND_OBEYED] = "obeyed",
    [COMMAND_REFUSED] = "refused",
    [COMMAND_NO_GATEWAY] = "noGateway",
    [COMMAND_UNANSWERED] = "unanswered",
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

static enum command_end give(struct visit *visit, struct operator_command order, char **message)
{
    if (!visit->client) {
        *message = xasprintf("%s; nothing was changed", visit->error.text);
        return visit->config->redis.url ? COMMAND_UNANSWERED : COMMAND_NO_GATEWAY;
    }
    char *by = who_am_i();

    order.by = by;
    order.configured = &visit->backends;
    enum command_end end = redis_client_command(visit->client, &order, message);
    free(by);
    return end;
}

static enum exit_status steer(const struct arguments *arguments, enum command_action action)
{
    struct operator_command order = {action, arguments->operands[0], .reason = arguments->reason};
    struct visit visit;
    char *message;

    if (!visit_begin(&visit, arguments))
        return EXIT_USAGE;
    enum command_end end = give(&visit, order, &message);
    bool is_done = end == COMMAND_OBEYED;
    json_object *document = json_new_object();

    json_set_string(document, "action", command_action_name(action));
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
    return steer(arguments, COMMAND_PAUSE);
}

enum exit_status command_resume(const struct arguments *arguments)
{
    return steer(arguments, COMMAND_RESUME);
}

enum exit_status command_drain(const struct arguments *arguments)
{
    return steer(arguments, COMMAND_DRAIN);
}

enum exit_status command_enable(const struct arguments *arguments)
{
    return steer(arguments, COMMAND_ENABLE);
}

enum exit_status command_retry(const struct arguments *arguments)
{
    return steer(arguments, COMMAND_RETRY);
}

enum exit_status command_fail(const struct arguments *arguments)
{
    return steer(arguments, COMMAND_FAIL);
}

enum exit_status command_reload(const struct arguments *arguments)
{
    return steer(arguments, COMMAND_RELOAD);
}
