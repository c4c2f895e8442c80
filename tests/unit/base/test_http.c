#include "tests/unit/unit.h"

#include <arpa/inet.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

#include "protocol/base/clock.h"
#include "protocol/base/http.h"
#include "protocol/base/sha256.h"
#include "protocol/base/timer.h"

#define BODY_BYTES ((size_t)(16 * MIB))
#define CHUNK_BYTES ((size_t)1000) /* so that one read holds several */

enum framing {
    BY_LENGTH,
    BY_CHUNKS,
    BY_CLOSING,
    FRAMING_COUNT
};

struct peer {
    int listener;
    struct buffer answer;
    bool trickles; /* afterwards, for as long as anybody listens */
};

struct body_reader {
    struct loop *loop;
    struct timer *turn;
    crypto_hash_sha256_state hash;
    size_t in_this_turn;
    size_t most_in_a_turn;
    enum http_fault fault;
};

static char body[BODY_BYTES];

static struct buffer frame(enum framing framing, size_t length)
{
    struct buffer answer = {0};

    buffer_printf(&answer, "HTTP/1.1 200 OK\r\nConnection: close\r\n");
    if (framing == BY_LENGTH)
        buffer_printf(&answer, "Content-Length: %zu\r\n", length);
    if (framing != BY_CHUNKS) {
        buffer_printf(&answer, "\r\n");
        buffer_add(&answer, body, length);
        return answer;
    }
    buffer_printf(&answer, "Transfer-Encoding: chunked\r\n\r\n");
    for (size_t at = 0; at < length; at += CHUNK_BYTES) {
        buffer_printf(&answer, "%zx\r\n", MIN(CHUNK_BYTES, length - at));
        buffer_add(&answer, body + at, MIN(CHUNK_BYTES, length - at));
        buffer_printf(&answer, "\r\n");
    }
    buffer_printf(&answer, "0\r\n\r\n");
    return answer;
}

static void *answer_once(void *context)
{
    const struct peer *peer = context;
    int fd = accept(peer->listener, NULL, NULL);
    char request[4 * KIB];

    if (fd < 0)
        return NULL;
    if (read(fd, request, sizeof request) > 0)
        file_write_all(fd, peer->answer.data, peer->answer.length);
    while (peer->trickles && file_write_all(fd, body, 10))
        usleep(50 * 1000);
    close(fd);
    return NULL;
}

static char *listen_on_loopback(struct peer *peer)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;

    peer->listener = socket(AF_INET, SOCK_STREAM, 0);
    assert_true(peer->listener >= 0 &&
                bind(peer->listener, (struct sockaddr *)&address, size) == 0 &&
                listen(peer->listener, 1) == 0 &&
                getsockname(peer->listener, (struct sockaddr *)&address, &size) == 0);
    return xasprintf("http://127.0.0.1:%d/", ntohs(address.sin_port));
}

static bool take(void *context, const char *bytes, size_t length, struct error *error)
{
    struct body_reader *reader = context;

    (void)error;
    crypto_hash_sha256_update(&reader->hash, (const unsigned char *)bytes, length);
    reader->in_this_turn += length;
    reader->most_in_a_turn = MAX(reader->most_in_a_turn, reader->in_this_turn);
    timer_ensure(reader->turn, 0);
    return true;
}

static void on_turn(void *reader)
{
    ((struct body_reader *)reader)->in_this_turn = 0;
}

static void on_answer(void *context, const struct http_answer *answer)
{
    struct body_reader *reader = context;

    reader->fault = answer->fault;
    loop_stop(reader->loop);
}

static struct body_reader download_from(struct peer peer, struct http_request request)
{
    struct body_reader reader = {.loop = loop_new()};
    char *url = listen_on_loopback(&peer);
    pthread_t thread;

    reader.turn = timer_new(reader.loop, on_turn, &reader);
    crypto_hash_sha256_init(&reader.hash);
    assert_int_equal(pthread_create(&thread, NULL, answer_once, &peer), 0);
    request.method = "GET";
    request.url = url;
    request.sink = take;
    request.sink_context = &reader;
    http_send(reader.loop, &request, on_answer, &reader);
    loop_run(reader.loop);

    timer_free(reader.turn);
    loop_free(reader.loop);
    pthread_join(thread, NULL);
    close(peer.listener);
    buffer_clear(&peer.answer);
    free(url);
    return reader;
}

static struct body_reader download(enum framing framing, size_t length, size_t limit)
{
    return download_from((struct peer){.answer = frame(framing, length)},
                         (struct http_request){.max_answer_bytes = (int64_t)limit});
}

static void a_fast_peer_leaves_the_loop_to_others(void **state)
{
    (void)state;
    for (enum framing framing = 0; framing < FRAMING_COUNT; framing++) {
        struct body_reader reader = download(framing, BODY_BYTES, BODY_BYTES);

        assert_int_equal(reader.fault, HTTP_FAULT_NONE);
        assert_true(reader.most_in_a_turn <= MIB);
    }
}

/* Its end falls just before, on and just after the end of a slice. */
static void an_answer_arrives_whole_or_is_refused(void **state)
{
    uint64_t seed = 1;

    (void)state;
    for (size_t i = 0; i < 2 * MIB; i++)
        body[i] = (char)random_below(&seed, 256);
    for (int round = 0; round < 60; round++) {
        enum framing framing = round % FRAMING_COUNT;
        size_t length = 512 * KIB * (1 + random_below(&seed, 2)) - 1 +
                        random_below(&seed, round % 2 ? 3 : 40 * KIB);
        struct body_reader reader = download(framing, length, length);
        struct sha256 arrived = sha256_finish(&reader.hash), sent = sha256_of(body, length);

        assert_int_equal(reader.fault, HTTP_FAULT_NONE);
        assert_string_equal(arrived.hex, sent.hex);
        assert_int_equal(download(framing, length, length - 1).fault, HTTP_FAULT_TOO_LARGE);
    }
}

static void a_request_without_limits_gets_the_defaults(void **state)
{
    (void)state;
    assert_int_equal(download(BY_CHUNKS, HTTP_DEFAULT_ANSWER_BYTES, 0).fault, HTTP_FAULT_NONE);
    assert_int_equal(download(BY_CHUNKS, HTTP_DEFAULT_ANSWER_BYTES + 1, 0).fault,
                     HTTP_FAULT_TOO_LARGE);
}

static void an_announced_size_is_refused_before_a_byte_is_taken(void **state)
{
    (void)state;
    struct body_reader reader = download(BY_LENGTH, 2 * MIB, MIB);

    assert_int_equal(reader.fault, HTTP_FAULT_TOO_LARGE);
    assert_int_equal(reader.most_in_a_turn, 0);
}

static void an_answer_that_trickles_is_given_up(void **state)
{
    (void)state;
    struct body_reader reader = download_from(
        (struct peer){.answer = frame(BY_CLOSING, 0), .trickles = true},
        (struct http_request){.timeout_ms = HOUR_MS, .stall_ms = SECOND_MS, .min_rate = 4 * KIB});

    assert_int_equal(reader.fault, HTTP_FAULT_TRANSPORT);
    assert_true(reader.most_in_a_turn > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fast_peer_leaves_the_loop_to_others),
        cmocka_unit_test(a_request_without_limits_gets_the_defaults),
        cmocka_unit_test(an_answer_arrives_whole_or_is_refused),
        cmocka_unit_test(an_announced_size_is_refused_before_a_byte_is_taken),
        cmocka_unit_test(an_answer_that_trickles_is_given_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
