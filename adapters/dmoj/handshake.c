#include "adapters/dmoj/handshake.h"

#include <sodium.h>
#include <string.h>
#include <utlist.h>

#include "adapters/dmoj/inventory.h"
#include "adapters/dmoj/machine.h"
#include "protocol/base/log.h"
#include "protocol/base/sha256.h"
#include "protocol/base/text.h"

#define MAX_PEERS 64
#define WARNING_INTERVAL_MS (10 * SECOND_MS)
#define QUERY "aj-gateway-inquiry"

/* Room for a handshake that lists 50,000 problems. As many values fit in 300 packed bytes and take
 * a tenth of a second, so the lists are parsed only once the key has proved right. */
static const struct frame_limits peer_limits = {
    .packed_bytes = MIB, .inflated_bytes = 4 * MIB, .values = 160000, .outline_bytes = 16 * KIB};

struct dmoj_peer {
    struct dmoj_handshakes *handshakes;
    struct channel *channel;
    char *address;
    bool has_shown_key;
    bool was_answered;
    struct dmoj_peer *prev, *next;
};

struct dmoj_handshakes {
    struct bridge *bridge;
    struct dmoj_peer *peers; /* oldest first */
    size_t count;
    int64_t quiet_until; /* refusals are logged as debug lines until then */
};

static void peer_free(struct dmoj_peer *peer)
{
    DL_DELETE(peer->handshakes->peers, peer);
    peer->handshakes->count--;
    channel_free(peer->channel);
    free(peer->address);
    free(peer);
}

/* `judge` is the one that it claims to be, or NULL. */
static void refuse(struct dmoj_peer *peer, struct machine *machine, const char *why)
{
    struct dmoj_handshakes *handshakes = peer->handshakes;
    bool warns = clock_steady_ms() >= handshakes->quiet_until;
    struct error refusal;

    error_write(&refusal, "%s%s from %s was refused: %s", machine ? "judge " : "a connection",
                machine ? machine->account->id : "", peer->address, why);
    log_line(warns ? LOG_LEVEL_WARNING : LOG_LEVEL_DEBUG, "backend %s: %s",
             handshakes->bridge->setup->name, refusal.text);
    if (warns)
        handshakes->quiet_until = clock_steady_ms() + WARNING_INTERVAL_MS;
    text_replace(machine ? &machine->absence : &handshakes->bridge->last_refusal, refusal.text);
    peer_free(peer);
}

/* Digests are compared, so the time shows neither where two secrets differ nor a length. */
static bool is_same_secret(const char *shown, const char *known)
{
    struct sha256 a = sha256_of(shown, strlen(shown)), b = sha256_of(known, strlen(known));

    return sodium_memcmp(a.hex, b.hex, sizeof a.hex) == 0;
}

static struct machine *find_machine(const struct bridge *bridge, const char *id)
{
    for (size_t i = 0; i < bridge->machine_count; i++)
        if (text_equal(bridge->machines[i].account->id, id))
            return &bridge->machines[i];
    return NULL;
}

/* An unknown id is not quoted: it may be a key, given in the wrong place. */
static void take_handshake(struct dmoj_peer *peer, json_object *handshake)
{
    struct machine *machine =
        find_machine(peer->handshakes->bridge, json_member_string(handshake, "id"));
    const char *key = json_member_string(handshake, "key");
    struct error error;

    if (!machine) {
        refuse(peer, NULL, "its id is not in `judges`");
    } else if (!key || !is_same_secret(key, machine->account->key)) {
        refuse(peer, machine, "its key is wrong");
    } else if (!peer->has_shown_key) {
        peer->has_shown_key = true;
        channel_repeat_in_full(peer->channel);
    } else if (!machine_accept(machine, peer->channel, handshake, peer->address, &error)) {
        refuse(peer, machine, error.text);
    } else {
        peer->channel = NULL;
        peer_free(peer);
    }
}

/* Shows that a key is known without giving it to whatever else may hold the port. */
static struct sha256 query_token(const struct dmoj_options *options)
{
    const struct dmoj_account *first = options->machines.items;
    char *text = xasprintf(QUERY "\n%s\n%s", first->id, first->key);
    struct sha256 token = sha256_of(text, strlen(text));

    free(text);
    return token;
}

json_object *handshake_new_query(const struct dmoj_options *options)
{
    json_object *query = packet_new(QUERY);

    json_set_string(query, "token", query_token(options).hex);
    return query;
}

static void answer_query(struct dmoj_peer *peer, json_object *query)
{
    const struct bridge *bridge = peer->handshakes->bridge;
    const char *token = json_member_string(query, "token");

    if (!token || !is_same_secret(token, query_token(bridge->options).hex)) {
        refuse(peer, NULL, "it asked about the judges with another configuration");
        return;
    }
    channel_send(peer->channel, inventory_take(bridge));
    peer->was_answered = true;
}

static void on_peer_packet(void *context, json_object *packet)
{
    struct dmoj_peer *peer = context;

    if (peer->was_answered)
        peer_free(peer);
    else if (packet_is(packet, "handshake"))
        take_handshake(peer, packet);
    else if (packet_is(packet, QUERY))
        answer_query(peer, packet);
    else
        refuse(peer, NULL, "it did not begin with a handshake");
}

static void on_peer_lost(void *context, const char *why)
{
    struct dmoj_peer *peer = context;

    if (peer->was_answered)
        peer_free(peer);
    else
        refuse(peer, NULL, why);
}

/* A judge speaks at once, so the oldest makes room: idle connections lock nobody out. */
void handshakes_add(void *context, int fd, const char *address)
{
    struct dmoj_handshakes *handshakes = context;
    const struct bridge *bridge = handshakes->bridge;
    struct dmoj_peer *peer = xcalloc(1, sizeof *peer);
    struct channel_owner owner = {on_peer_packet, on_peer_lost, peer, &peer_limits,
                                  bridge->options->handshake_timeout_ms};
    struct error error;
    SSL *tls;
    bool is_ready = tls_for_judge(&bridge->options->tls, &tls, &error);

    *peer = (struct dmoj_peer){.handshakes = handshakes,
                               .channel = channel_adopt(bridge->setup->loop, fd, tls, owner),
                               .address = xstrdup(address)};
    DL_APPEND(handshakes->peers, peer);
    handshakes->count++;
    if (!is_ready)
        refuse(peer, NULL, error.text);
    else if (handshakes->count > MAX_PEERS)
        on_peer_lost(handshakes->peers, "too many connections have not shaken hands");
}

struct dmoj_handshakes *handshakes_new(struct bridge *bridge)
{
    struct dmoj_handshakes *handshakes = xcalloc(1, sizeof *handshakes);

    handshakes->bridge = bridge;
    return handshakes;
}

void handshakes_free(struct dmoj_handshakes *handshakes)
{
    struct dmoj_peer *peer, *next;

    DL_FOREACH_SAFE (handshakes->peers, peer, next)
        peer_free(peer);
    free(handshakes);
}
