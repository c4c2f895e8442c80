/* The answers are polled for, since the link may be one that others use too. */
#include "gateway/redis/commands.h"

#include <string.h>

#include "gateway/config/suggest.h"
#include "gateway/redis/redis.h"
#include "gateway/redis/replies.h"
#include "protocol/base/buffer.h"
#include "protocol/base/retry.h"
#include "protocol/base/text.h"

#define MAX_ORDERS 1000
#define MAX_TEXT_BYTES 500

extern const char give_order_script[], read_answers_script[];

static const struct action {
    const char *name;
    const char *concerns; /* what its target is */
    const char *sets;     /* a field of aj:control, less the target */
    const char *lifts;
    const char *effect; /* empty if the gateways say it all */
} actions[ORDER_ACTION_COUNT] = {
    [ORDER_PAUSE] = {"pause", .sets = CONTROL_PAUSED, .effect = "paused: no new job is claimed"},
    [ORDER_RESUME] = {"resume", .lifts = CONTROL_PAUSED, .effect = "resumed: jobs are claimed"},
    [ORDER_DRAIN] = {"drain", "backend", .sets = CONTROL_DRAIN_PREFIX,
                     .effect = "is drained: it gets no new job"},
    [ORDER_ENABLE] = {"enable", "backend", .lifts = CONTROL_DRAIN_PREFIX, .effect = "is enabled"},
    [ORDER_RETRY] = {"retry", "job", .effect = "is tried again"},
    [ORDER_FAIL] = {"fail", "job", .effect = "is reported as failed"},
    [ORDER_RELOAD] = {"reload", .effect = ""},
};

struct giving {
    struct call call;
    struct retry asking;
    struct link *link;
    char *namespace;
    const struct action *action;
    char *target;
    char *id;
    json_object *addressees; /* as last read */
    order_done_fn *done;
    void *context;
};

struct tally {
    size_t obeyed, refused, awaited;
    struct buffer lines;
};

const char *control_drained_backend(const char *field)
{
    size_t length = strlen(CONTROL_DRAIN_PREFIX);

    return strncmp(field, CONTROL_DRAIN_PREFIX, length) == 0 ? field + length : NULL;
}

const char *order_action_name(enum order_action action)
{
    return actions[action].name;
}

static void cancel_giving(struct call *call)
{
    struct giving *giving = (struct giving *)call;

    retry_destroy(&giving->asking);
    json_object_put(giving->addressees);
    free(giving->id);
    free(giving->target);
    free(giving->namespace);
    free(giving);
}

static PRINTF_LIKE(3, 4) void finish(struct giving *giving, enum order_end end, const char *format,
                                     ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *message = xvasprintf(format, arguments);
    va_end(arguments);
    giving->done(giving->context, end, message);
    free(message);
    cancel_giving(&giving->call);
}

static const char *fate_of_wish(const struct giving *giving)
{
    return giving->action->sets || giving->action->lifts
               ? "; the wish is kept, and binds each gateway that comes"
               : "";
}

static void finish_without_redis(struct giving *giving)
{
    finish(giving, ORDER_UNANSWERED, "Redis was lost, so the order may or may not take effect");
}

/* Each line starts with a line break. A gateway is named only if it is one of several. */
static void count_answer(struct tally *tally, json_object *addressee, bool is_alone)
{
    json_object *answer =
        json_parse_stored(json_member_string(addressee, "answer"), json_type_object);
    const char *host = json_member_string(addressee, "host");
    const char *message = json_member_string(answer, "message");
    bool obeyed;

    if (!answer) {
        tally->awaited++;
        message = "no answer";
    } else if (!json_member_bool(answer, "obeyed", &obeyed)) {
        message = "it has stopped";
    } else if (obeyed) {
        tally->obeyed++;
    } else {
        tally->refused++;
    }

    bool has_message = message && *message;
    if (!is_alone)
        buffer_printf(&tally->lines, "\ngateway %s%s%s: %s",
                      json_member_string(addressee, "instance"), *host ? " on " : "", host,
                      has_message ? message : "done");
    else if (has_message)
        buffer_printf(&tally->lines, "\n%s", message);
    json_object_put(answer);
}

static struct tally count_answers(json_object *addressees)
{
    size_t count = json_object_array_length(addressees);
    struct tally tally = {0};

    for (size_t i = 0; i < count; i++)
        count_answer(&tally, json_object_array_get_idx(addressees, i), count == 1);
    return tally;
}

static void conclude(struct giving *giving, const struct tally *tally, bool has_expired)
{
    const struct action *action = giving->action;
    const char *lines = buffer_text(&tally->lines);
    const char *only_lines = lines + (*lines == '\n');

    if (has_expired)
        finish(giving, ORDER_UNANSWERED, "a gateway did not answer within %s%s%s",
               clock_format_duration(ORDER_LIFETIME_MS).text, fate_of_wish(giving), lines);
    else if (tally->refused)
        finish(giving, ORDER_REFUSED, "%s", only_lines);
    else if (!tally->obeyed)
        finish(giving, ORDER_NO_GATEWAY, "no gateway is running%s", fate_of_wish(giving));
    else if (action->concerns)
        finish(giving, ORDER_OBEYED, "%s %s %s%s", action->concerns, giving->target, action->effect,
               lines);
    else
        finish(giving, ORDER_OBEYED, "%s%s", action->effect, *action->effect ? lines : only_lines);
}

static void on_answers(void *context, const redisReply *reply)
{
    struct giving *giving = context;
    bool has_expired = !reply_item(reply, 0);

    giving->asking.call = NULL;
    if (!reply) {
        finish_without_redis(giving);
        return;
    }
    if (!has_expired) {
        json_object_put(giving->addressees);
        giving->addressees = json_new_array();
        reply_append_hashes(giving->addressees, reply);
    }

    struct tally tally = count_answers(giving->addressees);
    if (tally.awaited && !has_expired)
        retry_later(&giving->asking, 0);
    else
        conclude(giving, &tally, has_expired);
    buffer_clear(&tally.lines);
}

static void ask_for_answers(void *context)
{
    struct giving *giving = context;

    if (!link_is_up(giving->link)) {
        finish_without_redis(giving);
        return;
    }
    struct script script = script_begin(read_answers_script, giving->namespace);
    script_key(&script, "private:answers:", giving->id);
    script_prefix(&script, "instance:");
    giving->asking.call = script_send(&script, giving->link, on_answers, giving);
}

static void explain(struct giving *giving, const char *obstacle, const struct string_list *names)
{
    const char *target = giving->target;
    char *all = string_list_join(names, ", ");

    if (text_equal(obstacle, "kept"))
        finish(giving, ORDER_NO_GATEWAY, "no gateway is running%s", fate_of_wish(giving));
    else if (text_equal(obstacle, "no gateway"))
        finish(giving, ORDER_NO_GATEWAY, "no gateway is running; nothing was changed");
    else if (text_equal(obstacle, "no such backend"))
        finish(giving, ORDER_REFUSED, "there is no backend \"%s\"; %s", target,
               suggest_nearest(target, names).text);
    else if (text_equal(obstacle, "no such job"))
        finish(giving, ORDER_REFUSED,
               "no job or submission \"%s\" is held; one that has ended is rejudged on the Server",
               target);
    else if (text_equal(obstacle, "several jobs"))
        finish(giving, ORDER_REFUSED, "submission %s has several jobs; name one of: %s", target,
               all);
    else
        finish(giving, ORDER_REFUSED, "the gateway that holds %s is not running", target);
    free(all);
}

static void on_given(void *context, const redisReply *reply)
{
    struct giving *giving = context;
    const char *outcome = reply_text(reply_item(reply, 0));
    const redisReply *details = reply_item(reply, 1);
    struct string_list names = {0};

    giving->asking.call = NULL;
    if (!reply) {
        finish_without_redis(giving);
    } else if (text_equal(outcome, "given")) {
        giving->id = xstrdup(reply_text(reply_item(details, 0)));
        text_replace(&giving->target, reply_text(reply_item(details, 1)));
        retry_later(&giving->asking, 0);
    } else {
        for (size_t i = 0; reply_item(details, i); i++)
            string_list_add(&names, reply_text(reply_item(details, i)));
        explain(giving, outcome, &names);
        string_list_clear(&names);
    }
}

static char *bounded(const char *text)
{
    return text_clean(text, text ? strlen(text) : 0, MAX_TEXT_BYTES);
}

static void add_bounded(struct script *script, const char *text)
{
    char *clean = bounded(text);

    script_text(script, clean);
    free(clean);
}

static void add_wish(struct script *script, const char *field, const char *target)
{
    char *name = field ? xasprintf("%s%s", field, target) : NULL;

    script_text(script, name);
    free(name);
}

static struct script order_script(const struct giving *giving, const struct order *order)
{
    const struct action *action = giving->action;
    struct script script = script_begin(give_order_script, giving->namespace);

    script_key(&script, "private:orders", "");
    script_key(&script, "control", "");
    script_key(&script, "events", "");
    script_key(&script, "instances", "");
    script_key(&script, "backends", "");
    script_text(&script, action->name);
    script_text(&script, giving->target);
    add_bounded(&script, order->by);
    add_bounded(&script, order->reason);
    script_text(&script, action->concerns);
    add_wish(&script, action->sets, giving->target);
    add_wish(&script, action->lifts, giving->target);
    script_prefix(&script, "instance:");
    script_prefix(&script, "backend:");
    script_prefix(&script, "job:");
    script_prefix(&script, "index:held:");
    script_prefix(&script, "private:answers:");
    script_number(&script, ORDER_LIFETIME_MS);
    script_number(&script, MAX_ORDERS);
    script_number(&script, REDIS_MAX_EVENTS);
    for (size_t i = 0; order->configured && i < order->configured->count; i++)
        script_text(&script, order->configured->items[i]);
    return script;
}

struct call *order_give(struct loop *loop, struct link *link, const char *namespace,
                        const struct order *order, order_done_fn *done, void *context)
{
    const struct action *action = &actions[order->action];
    struct giving *giving = xcalloc(1, sizeof *giving);

    *giving = (struct giving){.call = {cancel_giving},
                              .link = link,
                              .namespace = xstrdup(namespace),
                              .action = action,
                              .target = bounded(action->concerns ? order->target : NULL),
                              .addressees = json_new_array(),
                              .done = done,
                              .context = context};
    retry_init(&giving->asking, loop, ask_for_answers, giving);
    giving->asking.backoff = (struct backoff){.first_ms = 4, .ceiling_ms = 100};

    struct script script = order_script(giving, order);
    giving->asking.call = script_send(&script, link, on_given, giving);
    return &giving->call;
}
