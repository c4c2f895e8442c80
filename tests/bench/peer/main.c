/* bench-peer FOLDER ROUND_TRIP_MS RUN_MS SPREAD_MS OUTPUT
 *
 * Prints its port on the loopback address, and serves until it is killed. The benchmark steers it
 * through the routes under /bench/. */
#include <event2/bufferevent.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <string.h>

#include "protocol/base/text.h"
#include "tests/bench/peer/peer.h"

static int64_t calls, connections;
static json_object *recording; /* NULL unless calls are being recorded */

static void tell(const struct request *request, json_object *answer)
{
    reply_add_json(request, answer);
    reply_send(request->http, 0);
}

static void tell_counts(const struct request *request)
{
    json_object *counts = json_new_object();

    json_set_int(counts, "calls", calls);
    json_set_int(counts, "connections", connections);
    server_add_counts(counts);
    judges_add_counts(counts);
    tell(request, counts);
}

static void tell_times(const struct request *request)
{
    tell(request, server_times_us());
}

static void start_recording(const struct request *request)
{
    recording = json_new_array();
    reply_send(request->http, 0);
}

static void end_recording(const struct request *request)
{
    tell(request, recording);
    recording = NULL;
}

static const struct route {
    const char *prefix;
    void (*answer)(const struct request *request);
    bool is_counted;
} routes[] = {
    {"/api/v1/runner/", server_answer, true},
    {"/go-judge/", go_judge_answer, true},
    {"/ej/", ejudge_answer, true},
    {"/bench/queue", server_queue, false},
    {"/bench/counts", tell_counts, false},
    {"/bench/times", tell_times, false},
    {"/bench/start-recording", start_recording, false},
    {"/bench/end-recording", end_recording, false},
};

static void record(struct evhttp_request *http, const char *type, const char *body, size_t length)
{
    enum evhttp_cmd_type method = evhttp_request_get_command(http);
    json_object *call = json_new_object();

    json_set_string(call, "method",
                    method == EVHTTP_REQ_GET    ? "GET"
                    : method == EVHTTP_REQ_POST ? "POST"
                                                : "DELETE");
    json_set_string(call, "path", evhttp_request_get_uri(http));
    json_set_string(call, "type", type);
    if (length)
        json_set(call, "body", allocated(json_object_new_string_len(body, (int)length)));
    json_append(recording, call);
}

static void serve(const struct route *route, struct request *request)
{
    struct evbuffer *input = evhttp_request_get_input_buffer(request->http);
    size_t length = evbuffer_get_length(input);
    const char *body = (const char *)evbuffer_pullup(input, -1);
    const char *type =
        evhttp_find_header(evhttp_request_get_input_headers(request->http), "Content-Type");
    struct error unused;

    calls += route->is_counted;
    if (route->is_counted && recording)
        record(request->http, type, body, length);
    if (length && text_equal(type, "application/json"))
        request->body = json_parse(body, length, &unused);
    route->answer(request);
    json_object_put(request->body);
}

static void on_request(struct evhttp_request *http, void *peer)
{
    const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(http));

    for (const struct route *route = routes; route < routes + COUNT_OF(routes); route++) {
        size_t length = strlen(route->prefix);

        if (strncmp(path, route->prefix, length) == 0) {
            serve(route, &(struct request){peer, http, path + length, NULL});
            return;
        }
    }
    evhttp_send_error(http, HTTP_NOTFOUND, NULL);
}

static struct bufferevent *on_connection(struct event_base *events, void *unused)
{
    (void)unused;
    connections++;
    return bufferevent_socket_new(events, -1, BEV_OPT_CLOSE_ON_FREE);
}

static int listen_on_any_port(struct evhttp *http)
{
    struct evhttp_bound_socket *bound =
        allocated(evhttp_bind_socket_with_handle(http, "127.0.0.1", 0));
    int fd = evhttp_bound_socket_get_fd(bound);
    struct sockaddr_in address = {0};

    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    listen(fd, SOMAXCONN);
    getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    return ntohs(address.sin_port);
}

int main(int argc, char **argv)
{
    if (argc != 6) {
        fputs("usage: bench-peer FOLDER ROUND_TRIP_MS RUN_MS SPREAD_MS OUTPUT\n", stderr);
        return 2;
    }
    struct peer peer = {
        .loop = loop_new(),
        .folder = argv[1],
        .round_trip_ms = strtoll(argv[2], NULL, 10),
        .run_ms = strtoll(argv[3], NULL, 10),
        .spread_ms = strtoll(argv[4], NULL, 10),
        .output = argv[5],
    };
    struct evhttp *http = allocated(evhttp_new(peer.loop->events));

    evhttp_set_timeout(http, 3600);
    evhttp_set_default_content_type(http, "application/json");
    evhttp_set_bevcb(http, on_connection, NULL);
    evhttp_set_gencb(http, on_request, &peer);
    printf("%d\n", listen_on_any_port(http));
    fflush(stdout);
    loop_run(peer.loop);
    return 0;
}
