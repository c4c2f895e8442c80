/* The answers are polled for, since the link may be one that others use too. */
#include "gateway/redis/commands.h"

#include <string.h>

#include "gateway/config/suggest.h"
#include "gateway/redis/redis.h"
#include "gateway/redis/replies.h"
#include "gateway/redis/views.h"
#include "protocol/base/buffer.h"
#include "protocol/base/retry.h"
#include "protocol/base/text.h"

#define MAX_ORDERS 1000
#define MAX_TEXT_BYTES 500

extern const char give_order_script[], read_answers_script[], dismiss_script[];

static const struct action {
    const char *name;
    const char *concerns; /* what its target is */
    const char *sets;     /* a field of aj:control, less the target */
    const char *lifts;
    const char *effect; /* empty if the gateways say it all */
} actions[COMMAND_ACTION_COUNT] = {
    [COMMAND_PAUSE] = {"pause", .sets = CONTROL_PAUSED, .effect = "paused: no new job is claimed"},
    [COMMAND_RESUME] = {"resume", .lifts = CONTROL_PAUSED, .effect = "resumed: jobs are claimed"},
    [COMMAND_DRAIN] = {"drain", "backend", .sets = CONTROL_DRAIN_PREFIX,
                       .effect = "is drained: it gets no new job"},
    [COMMAND_ENABLE] = {"enable", "backend", .lifts = CONTROL_DRAIN_PREFIX, .effect = "is enabled"},
    [COMMAND_RETRY] = {"retry", "job", .effect = "is tried again"},
    [COMMAND_FAIL] = {"fail", "job", .effect = "is reported as failed"},
    [COMMAND_RELOAD] = {"reload", .effect = ""},
    [COMMAND_DISMISS] = {"dismiss", "submission", .effect = "no longer needs a rejudge"},
};

struct command_call {
    struct call call;
    struct retry asking;
    struct link *link;
    char *namespace;
    const struct action *action;
    char *target;
    char *id;
    struct script order;          /* until it is sent */
    struct words_place target_at; /* where the target goes, once it is known in full */
    json_object *addressees;      /* as last read */
    command_done_fn *done;
    void *context;
};

struct answer_count {
    size_t obeyed, refused, awaited;
    struct buffer lines;
};

static const char *after_prefix(const char *field, const char *prefix)
{
    return strncmp(field, prefix, strlen(prefix)) == 0 ? field + strlen(prefix) : NULL;
}

const char *control_drained_backend(const char *field)
{
    return after_prefix(field, CONTROL_DRAIN_PREFIX);
}

const char *control_enabled_backend(const char *field)
{
    return after_prefix(field, "enabled:");
}

const char *command_action_name(enum command_action action)
{
    return actions[action].name;
}

static void command_call_free(struct call *call)
{
    struct command_call *sent = (struct command_call *)call;

    retry_destroy(&sent->asking);
    json_object_put(sent->addressees);
    words_clear(&sent->order.words);
    free(sent->id);
    free(sent->target);
    free(sent->namespace);
    free(sent);
}

static PRINTF_LIKE(3, 4) void end_command(struct command_call *sent, enum command_end end,
                                          const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *message = xvasprintf(format, arguments);
    va_end(arguments);
    sent->done(sent->context, end, message);
    free(message);
    command_call_free(&sent->call);
}

static const char *fate_of_setting(const struct command_call *sent)
{
    return sent->action->sets || sent->action->lifts
               ? "; the setting is saved, and applies to each gateway that starts"
               : "";
}

static void end_without_redis(struct command_call *sent)
{
    end_command(sent, COMMAND_UNANSWERED,
                "Redis was lost, so the order may or may not take effect");
}

/* Each line starts with a line break. A gateway is named only if it is one of several. */
static void count_answer(struct answer_count *counted, json_object *addressee, bool is_alone)
{
    json_object *answer =
        json_parse_stored(json_member_string(addressee, "answer"), json_type_object);
    const char *host = json_member_string(addressee, "host");
    const char *message = json_member_string(answer, "message");
    bool obeyed;

    if (!answer) {
        counted->awaited++;
        message = "no answer";
    } else if (!json_member_bool(answer, "obeyed", &obeyed)) {
        message = "it has stopped";
    } else if (obeyed) {
        counted->obeyed++;
    } else {
        counted->refused++;
    }

    bool has_message = message && *message;
    if (!is_alone)
        buffer_printf(&counted->lines, "\ngateway %s%s%s: %s",
                      json_member_string(addressee, "instance"), *host ? " on " : "", host,
                      has_message ? message : "done");
    else if (has_message)
        buffer_printf(&counted->lines, "\n%s", message);
    json_object_put(answer);
}

static struct answer_count count_answers(json_object *addressees)
{
    size_t count = json_object_array_length(addressees);
    struct answer_count counted = {0};

    for (size_t i = 0; i < count; i++)
        count_answer(&counted, json_object_array_get_idx(addressees, i), count == 1);
    return counted;
}

static void conclude(struct command_call *sent, const struct answer_count *counted,
                     bool has_expired)
{
    const struct action *action = sent->action;
    const char *lines = buffer_text(&counted->lines);
    const char *only_lines = lines + (*lines == '\n');

    if (has_expired)
        end_command(sent, COMMAND_UNANSWERED, "a gateway did not answer within %s%s%s",
                    clock_format_duration(COMMAND_LIFETIME_MS).text, fate_of_setting(sent), lines);
    else if (counted->refused)
        end_command(sent, COMMAND_REFUSED, "%s", only_lines);
    else if (!counted->obeyed)
        end_command(sent, COMMAND_NO_GATEWAY, "no gateway is running%s", fate_of_setting(sent));
    else if (action->concerns)
        end_command(sent, COMMAND_OBEYED, "%s %s %s%s", action->concerns, sent->target,
                    action->effect, lines);
    else
        end_command(sent, COMMAND_OBEYED, "%s%s", action->effect,
                    *action->effect ? lines : only_lines);
}

static void on_answers(void *context, const redisReply *reply)
{
    struct command_call *sent = context;
    bool has_expired = !reply_item(reply, 0);

    sent->asking.call = NULL;
    if (!reply) {
        end_without_redis(sent);
        return;
    }
    if (!has_expired) {
        json_object_put(sent->addressees);
        sent->addressees = json_new_array();
        reply_append_hashes(sent->addressees, reply);
    }

    struct answer_count counted = count_answers(sent->addressees);
    if (counted.awaited && !has_expired)
        retry_later(&sent->asking, 0);
    else
        conclude(sent, &counted, has_expired);
    buffer_clear(&counted.lines);
}

static void ask_for_answers(void *context)
{
    struct command_call *sent = context;

    if (!link_is_up(sent->link)) {
        end_without_redis(sent);
        return;
    }
    struct script script = script_begin(read_answers_script, sent->namespace);
    script_key(&script, "private:answers:", sent->id);
    script_prefix(&script, "instance:");
    sent->asking.call = script_send(&script, sent->link, on_answers, sent);
}

static void explain(struct command_call *sent, const char *obstacle,
                    const struct string_list *names)
{
    const char *target = sent->target;
    char *all = string_list_join(names, ", ");

    if (text_equal(obstacle, "kept"))
        end_command(sent, COMMAND_NO_GATEWAY, "no gateway is running%s", fate_of_setting(sent));
    else if (text_equal(obstacle, "no gateway"))
        end_command(sent, COMMAND_NO_GATEWAY, "no gateway is running; nothing was changed");
    else if (text_equal(obstacle, "no such backend"))
        end_command(sent, COMMAND_REFUSED, "there is no backend \"%s\"; %s", target,
                    suggest_nearest(target, names).text);
    else if (text_equal(obstacle, "no such job"))
        end_command(
            sent, COMMAND_REFUSED,
            "no job or submission \"%s\" is held; one that has ended is rejudged on the Server",
            target);
    else if (text_equal(obstacle, "no failure"))
        end_command(sent, COMMAND_REFUSED,
                    "no submission \"%s\" is on record whose latest result is a failure", target);
    else if (text_equal(obstacle, "several jobs"))
        end_command(sent, COMMAND_REFUSED, "submission %s has several jobs; name one of: %s",
                    target, all);
    else
        end_command(sent, COMMAND_REFUSED, "the gateway that holds %s is not running", target);
    free(all);
}

static void on_command_stored(void *context, const redisReply *reply)
{
    struct command_call *sent = context;
    const char *outcome = reply_text(reply_item(reply, 0));
    const redisReply *details = reply_item(reply, 1);
    struct string_list names = {0};

    sent->asking.call = NULL;
    if (!reply) {
        end_without_redis(sent);
    } else if (text_equal(outcome, "dismissed")) {
        conclude(sent, &(struct answer_count){.obeyed = 1}, false);
    } else if (text_equal(outcome, "given")) {
        sent->id = xstrdup(reply_text(reply_item(details, 0)));
        text_replace(&sent->target, reply_text(reply_item(details, 1)));
        text_replace(&sent->namespace, reply_text(reply_item(details, 2)));
        retry_later(&sent->asking, 0);
    } else {
        for (size_t i = 0; reply_item(details, i); i++)
            string_list_add(&names, reply_text(reply_item(details, i)));
        explain(sent, outcome, &names);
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

static void add_setting(struct script *script, const char *field, const char *target)
{
    char *name = field ? xasprintf("%s%s", field, target) : NULL;

    script_text(script, name);
    free(name);
}

static bool was_added_drained(const struct operator_command *command)
{
    const struct backend_config *backend =
        command->config ? config_find_backend(command->config, command->target) : NULL;

    return backend && backend->drained;
}

static struct script order_script(struct command_call *sent, const struct operator_command *command)
{
    const struct action *action = sent->action;
    struct script script = script_begin(give_order_script, sent->namespace);

    script_key(&script, "pool", "");
    script_key(&script, "control", "");
    script_key(&script, "instances", "");
    script_key(&script, "backends", "");
    script_text(&script, action->name);
    sent->target_at = words_end(&script.words);
    add_bounded(&script, command->by);
    add_bounded(&script, command->reason);
    script_text(&script, action->concerns);
    add_setting(&script, action->sets, sent->target);
    add_setting(&script, action->lifts, sent->target);
    script_prefix(&script, "instance:");
    script_prefix(&script, "backend:");
    script_prefix(&script, "job:");
    script_prefix(&script, "index:held:");
    script_text(&script, sent->namespace);
    script_number(&script, COMMAND_LIFETIME_MS);
    script_number(&script, MAX_ORDERS);
    script_number(&script, REDIS_MAX_EVENTS);
    script_number(&script, command->until_ms);
    script_number(&script, was_added_drained(command));
    for (size_t i = 0; command->config && i < command->config->backend_count; i++)
        script_text(&script, command->config->backends[i].name);
    return script;
}

static struct script dismissal_script(struct command_call *sent,
                                      const struct operator_command *command)
{
    struct script script = script_begin_on_history(dismiss_script, sent->namespace);

    sent->target_at = words_end(&script.words);
    add_bounded(&script, command->by);
    add_bounded(&script, command->reason);
    script_number(&script, REDIS_MAX_EVENTS);
    return script;
}

static void send_order(struct command_call *sent)
{
    words_insert(&sent->order.words, sent->target_at, sent->target);
    sent->asking.call = script_send(&sent->order, sent->link, on_command_stored, sent);
}

/* With no match the order goes as it was given, and Redis says what stands in its way. */
static void on_target_found(void *context, json_object *ids)
{
    struct command_call *sent = context;
    json_object *matches = json_member(ids, "matches", json_type_array);
    size_t count = matches ? json_object_array_length(matches) : 0;

    sent->asking.call = NULL;
    if (!ids) {
        end_without_redis(sent);
    } else if (count > 1) {
        char *lines = view_explain_matches(ids, sent->target);

        end_command(sent, COMMAND_REFUSED, "%s", lines);
        free(lines);
    } else {
        if (count)
            text_replace(
                &sent->target,
                text_equal(sent->action->concerns, "job")
                    ? view_only_match(ids)
                    : json_member_string(json_object_array_get_idx(matches, 0), "submissionId"));
        send_order(sent);
    }
}

struct call *operator_command_send(struct loop *loop, struct link *link, const char *namespace,
                                   const struct operator_command *command, command_done_fn *done,
                                   void *context)
{
    const struct action *action = &actions[command->action];
    struct command_call *sent = xcalloc(1, sizeof *sent);

    *sent = (struct command_call){.call = {command_call_free},
                                  .link = link,
                                  .namespace = xstrdup(namespace),
                                  .action = action,
                                  .target = bounded(action->concerns ? command->target : NULL),
                                  .addressees = json_new_array(),
                                  .done = done,
                                  .context = context};
    retry_init(&sent->asking, loop, ask_for_answers, sent);
    sent->asking.backoff = (struct backoff){.first_ms = 4, .ceiling_ms = 100};

    bool is_dismissal = command->action == COMMAND_DISMISS;
    struct view target = {.kind = is_dismissal ? VIEW_IDS : VIEW_HELD_IDS, .id = sent->target};

    sent->order = is_dismissal ? dismissal_script(sent, command) : order_script(sent, command);
    if (is_dismissal || text_equal(action->concerns, "job"))
        sent->asking.call = view_read(link, namespace, &target, on_target_found, sent);
    else
        send_order(sent);
    return &sent->call;
}
