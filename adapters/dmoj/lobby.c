#include "adapters/dmoj/lobby.h"

#include <sodium.h>
#include <string.h>
#include <utlist.h>

#include "adapters/dmoj/machine.h"
#include "adapters/dmoj/survey.h"
#include "protocol/base/log.h"
#include "protocol/base/sha256.h"
#include "protocol/base/text.h"

#define MAX_VISITORS 64
#define WARNING_INTERVAL_MS (10 * SECOND_MS)
#define INQUIRY "aj-gateway-inquiry"

/* Room for a handshake that lists 50,000 problems. As many values fit in 300 packed bytes and take
 * the loop a tenth of a second, so the lists are parsed only once the key has proved right. */
static const struct frame_limits visitor_limits = {
    .packed_bytes = MIB, .inflated_bytes = 4 * MIB, .values = 160000, .outline_bytes = 16 * KIB};

struct visitor {
    struct lobby *lobby;
    struct channel *channel;
    char *peer;
    bool was_answered;
    struct visitor *prev, *next;
};

struct lobby {
    struct bridge *bridge;
    struct visitor *visitors; /* oldest first */
    size_t count;
    char *last_stranger;
    int64_t quiet_until; /* refusals are logged as debug lines until then */
};

static void visitor_free(struct visitor *visitor)
{
    DL_DELETE(visitor->lobby->visitors, visitor);
    visitor->lobby->count--;
    channel_free(visitor->channel);
    free(visitor->peer);
    free(visitor);
}

/* `judge` is the one that it claims to be, or NULL. */
static void refuse(struct visitor *visitor, struct machine *machine, const char *why)
{
    struct lobby *lobby = visitor->lobby;
    bool warns = clock_steady_ms() >= lobby->quiet_until;
    struct error refusal;

    error_write(&refusal, "%s%s from %s was refused: %s", machine ? "judge " : "a connection",
                machine ? machine->account->id : "", visitor->peer, why);
    log_line(warns ? LOG_LEVEL_WARNING : LOG_LEVEL_DEBUG, "backend %s: %s",
             lobby->bridge->setup->name, refusal.text);
    if (warns)
        lobby->quiet_until = clock_steady_ms() + WARNING_INTERVAL_MS;
    text_replace(machine ? &machine->absence : &lobby->last_stranger, refusal.text);
    visitor_free(visitor);
}

/* Digests are compared, so the time shows neither where two secrets differ nor a length. */
static bool is_same_secret(const char *shown, const char *known)
{
    struct sha256 a = sha256_of(shown, strlen(shown)), b = sha256_of(known, strlen(known));

    return sodium_memcmp(a.hex, b.hex, sizeof a.hex) == 0;
}

static struct machine *find_judge(const struct bridge *bridge, const char *id)
{
    for (size_t i = 0; i < bridge->machine_count; i++)
        if (text_equal(bridge->machines[i].account->id, id))
            return &bridge->machines[i];
    return NULL;
}

static bool welcome(struct visitor *visitor, struct machine *machine, struct error *error)
{
    json_object *handshake = channel_read_in_full(visitor->channel, error);
    bool ok =
        handshake && machine_welcome(machine, visitor->channel, handshake, visitor->peer, error);

    json_object_put(handshake);
    return ok;
}

/* An unknown id is not quoted: it may be a key, given in the wrong place. */
static void take_handshake(struct visitor *visitor, json_object *handshake)
{
    struct machine *machine =
        find_judge(visitor->lobby->bridge, json_member_string(handshake, "id"));
    const char *key = json_member_string(handshake, "key");
    struct error error;

    if (!machine) {
        refuse(visitor, NULL, "its id is not in `judges`");
    } else if (!key || !is_same_secret(key, machine->account->key)) {
        refuse(visitor, machine, "its key is wrong");
    } else if (!welcome(visitor, machine, &error)) {
        refuse(visitor, machine, error.text);
    } else {
        visitor->channel = NULL;
        visitor_free(visitor);
    }
}

/* Shows that a key is known without giving it to whatever else may hold the port. */
static struct sha256 inquiry_token(const struct dmoj_options *options)
{
    const struct dmoj_account *first = options->machines.items;
    char *text = xasprintf(INQUIRY "\n%s\n%s", first->id, first->key);
    struct sha256 token = sha256_of(text, strlen(text));

    free(text);
    return token;
}

json_object *lobby_new_inquiry(const struct dmoj_options *options)
{
    json_object *inquiry = packet_new(INQUIRY);

    json_set_string(inquiry, "token", inquiry_token(options).hex);
    return inquiry;
}

static void take_inquiry(struct visitor *visitor, json_object *inquiry)
{
    const struct bridge *bridge = visitor->lobby->bridge;
    const char *token = json_member_string(inquiry, "token");

    if (!token || !is_same_secret(token, inquiry_token(bridge->options).hex)) {
        refuse(visitor, NULL, "it asked about the judges with another configuration");
        return;
    }
    channel_send(visitor->channel, survey_take(bridge));
    visitor->was_answered = true;
}

static void on_packet(void *context, json_object *packet)
{
    struct visitor *visitor = context;

    if (visitor->was_answered)
        visitor_free(visitor);
    else if (packet_is(packet, "handshake"))
        take_handshake(visitor, packet);
    else if (packet_is(packet, INQUIRY))
        take_inquiry(visitor, packet);
    else
        refuse(visitor, NULL, "it did not begin with a handshake");
}

static void on_lost(void *context, const char *why)
{
    struct visitor *visitor = context;

    if (visitor->was_answered)
        visitor_free(visitor);
    else
        refuse(visitor, NULL, why);
}

/* A judge speaks at once, so the oldest makes room: idle connections lock nobody out. */
void lobby_admit(void *context, int fd, const char *peer)
{
    struct lobby *lobby = context;
    const struct bridge *bridge = lobby->bridge;
    struct visitor *visitor = xcalloc(1, sizeof *visitor);
    struct channel_owner owner = {on_packet, on_lost, visitor, &visitor_limits,
                                  bridge->options->handshake_timeout_ms};

    *visitor = (struct visitor){.lobby = lobby,
                                .channel = channel_adopt(bridge->setup->loop, fd, owner),
                                .peer = xstrdup(peer)};
    DL_APPEND(lobby->visitors, visitor);
    if (++lobby->count > MAX_VISITORS)
        on_lost(lobby->visitors, "too many connections have not shaken hands");
}

const char *lobby_last_stranger(const struct lobby *lobby)
{
    return lobby->last_stranger;
}

struct lobby *lobby_new(struct bridge *bridge)
{
    struct lobby *lobby = xcalloc(1, sizeof *lobby);

    lobby->bridge = bridge;
    return lobby;
}

void lobby_free(struct lobby *lobby)
{
    struct visitor *visitor, *next;

    DL_FOREACH_SAFE (lobby->visitors, visitor, next)
        visitor_free(visitor);
    free(lobby->last_stranger);
    free(lobby);
}
