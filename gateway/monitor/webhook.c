/* Lines that come close together go in one post, and one post is under way at a time.
 *
 * When something goes wrong:
 * - A post that fails is tried again, with the lines that have come since. Only the latest are
 * kept.
 * - A post that the receiver refuses is dropped. */
#include "gateway/monitor/webhook.h"

#include <string.h>

#include "protocol/base/http.h"
#include "protocol/base/retry.h"
#include "protocol/base/text.h"

#define GATHER_MS 200
#define TIMEOUT_MS (10 * SECOND_MS)
#define MAX_ANSWER_BYTES (64 * KIB)
#define MAX_LINES 15 /* so that a post stays within Mattermost's 16,383 characters */
#define MAX_LINE_BYTES 1000

struct webhook {
    struct loop *loop;
    const struct config *const *config;
    struct retry posting;
    bool has_complained;

    /* Lines are numbered as they come, and kept in a ring. */
    char *lines[MAX_LINES];
    size_t added;
    size_t sending; /* the post under way has those before this number */
    size_t sent;
};

/* A chat must not take a judge's words for a link, an image or a call on everybody. */
static char *make_harmless(const char *line)
{
    static const char *const escapes[][2] = {
        {"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"@", "@\u200b"}, {"]", "]\u200b"}};
    char *one_line = text_one_line(line);
    struct buffer text = {0};

    for (const char *rest = one_line; *rest; rest++) {
        size_t i = 0;

        while (i < COUNT_OF(escapes) && *escapes[i][0] != *rest)
            i++;
        if (i < COUNT_OF(escapes))
            buffer_add_text(&text, escapes[i][1]);
        else
            buffer_add(&text, rest, 1);
    }
    char *harmless = text_clean(buffer_text(&text), text.length, MAX_LINE_BYTES);
    buffer_clear(&text);
    free(one_line);
    return harmless;
}

static json_object *compose(const struct webhook *webhook)
{
    size_t left_out = MAX(webhook->added - webhook->sent, MAX_LINES) - MAX_LINES;
    char *name = make_harmless((*webhook->config)->runner.name);
    json_object *body = json_new_object();
    struct buffer text = {0};

    buffer_printf(&text, "aj-gateway %s", name);
    if (left_out)
        buffer_printf(&text, "\nEarlier notices left out: %zu. See `aj-gateway status`.", left_out);
    for (size_t i = webhook->sent + left_out; i < webhook->added; i++)
        buffer_printf(&text, "\n%s", webhook->lines[i % MAX_LINES]);
    json_set_string(body, "text", buffer_text(&text));
    buffer_clear(&text);
    free(name);
    return body;
}

/* The URL is a secret, and an answer's body may repeat it. */
static void complain(struct webhook *webhook, const struct http_answer *answer)
{
    if (webhook->has_complained)
        return;
    webhook->has_complained = true;
    if (answer->status)
        log_warning("notify.url did not take a notice: HTTP %ld", answer->status);
    else
        log_warning("notify.url did not take a notice: %s", answer->error.text);
}

static void on_posted(void *context, const struct http_answer *answer)
{
    struct webhook *webhook = context;

    webhook->posting.call = NULL;
    if (answer->status / 100 == 2)
        webhook->has_complained = false;
    else
        complain(webhook, answer);
    if (!answer->status || answer->status == 429 || answer->status >= 500) {
        retry_later(&webhook->posting, answer->retry_after_ms);
        return;
    }
    webhook->sent = webhook->sending;
    retry_stop(&webhook->posting);
    if (webhook->sent < webhook->added)
        timer_set(webhook->posting.timer, SECOND_MS); /* Slack takes one post a second */
}

static void post(void *context)
{
    struct webhook *webhook = context;
    const struct notify_config *notify = &(*webhook->config)->notify;

    webhook->sending = webhook->added;
    if (!notify->url) {
        webhook->sent = webhook->added;
        return;
    }
    json_object *body = compose(webhook);
    webhook->posting.call =
        http_send(webhook->loop,
                  &(struct http_request){.method = "POST",
                                         .url = notify->url,
                                         .route = {notify->ca_file, notify->proxy},
                                         .json = json_print(body),
                                         .max_answer_bytes = MAX_ANSWER_BYTES,
                                         .timeout_ms = TIMEOUT_MS},
                  on_posted, webhook);
    json_object_put(body);
}

void webhook_post(struct webhook *webhook, const char *line)
{
    if (!(*webhook->config)->notify.url)
        return;
    char **place = &webhook->lines[webhook->added++ % MAX_LINES];

    free(*place);
    *place = make_harmless(line);
    if (!retry_is_active(&webhook->posting))
        timer_set(webhook->posting.timer, GATHER_MS);
}

struct webhook *webhook_new(struct loop *loop, const struct config *const *config)
{
    struct webhook *webhook = xcalloc(1, sizeof *webhook);

    webhook->loop = loop;
    webhook->config = config;
    retry_init(&webhook->posting, loop, post, webhook);
    webhook->posting.backoff = (struct backoff){.first_ms = SECOND_MS, .ceiling_ms = MINUTE_MS};
    return webhook;
}

void webhook_free(struct webhook *webhook)
{
    retry_destroy(&webhook->posting);
    for (size_t i = 0; i < MAX_LINES; i++)
        free(webhook->lines[i]);
    free(webhook);
}
