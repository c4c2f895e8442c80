#include <event2/event.h>
#include <string.h>
#include <time.h>

#include "tests/bench/peer/peer.h"

int64_t now_us(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

void reply_add_json(const struct request *request, json_object *body)
{
    const char *text = json_print(body);

    evbuffer_add(evhttp_request_get_output_buffer(request->http), text, strlen(text));
    json_object_put(body);
}

static void send_now(evutil_socket_t fd, short what, void *http)
{
    bool is_empty = evbuffer_get_length(evhttp_request_get_output_buffer(http)) == 0;

    (void)fd, (void)what;
    evhttp_send_reply(http, is_empty ? HTTP_NOCONTENT : HTTP_OK, NULL, NULL);
}

void reply_send(struct evhttp_request *http, int64_t delay_ms)
{
    struct evhttp_connection *connection = evhttp_request_get_connection(http);
    struct timeval delay = {delay_ms / 1000, delay_ms % 1000 * 1000};

    if (delay_ms && connection)
        event_base_once(evhttp_connection_get_base(connection), -1, EV_TIMEOUT, send_now, http,
                        &delay);
    else
        send_now(-1, 0, http);
}
