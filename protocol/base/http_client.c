#include "protocol/base/http_client.h"

#include <event2/event.h>

#include "protocol/base/timer.h"

#define IDLE_CONNECTIONS 256L
#define MAX_LOOK_UPS 1024L

struct http_client {
    struct loop *loop;
    CURLM *multi;
    struct timer *timer;
};

static void drive(struct http_client *client, curl_socket_t fd, int readiness)
{
    CURLMsg *message;
    int remaining;

    curl_multi_socket_action(client->multi, fd, readiness, &remaining);
    while ((message = curl_multi_info_read(client->multi, &remaining))) {
        char *place;

        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &place);
        struct http_handle *handle = (struct http_handle *)place;
        handle->ended(handle, message->data.result);
    }
}

static void on_socket_ready(evutil_socket_t fd, short what, void *client)
{
    drive(client, fd,
          (what & EV_READ ? CURL_CSELECT_IN : 0) | (what & EV_WRITE ? CURL_CSELECT_OUT : 0));
}

static void on_timeout(void *client)
{
    drive(client, CURL_SOCKET_TIMEOUT, 0);
}

static int watch_socket(CURL *easy, curl_socket_t fd, int wanted, void *context, void *watched)
{
    struct http_client *client = context;
    struct event *event = NULL;

    (void)easy;
    if (watched)
        event_free(watched);
    if (wanted != CURL_POLL_REMOVE) {
        int what = (wanted & CURL_POLL_IN ? EV_READ : 0) | (wanted & CURL_POLL_OUT ? EV_WRITE : 0);

        event = allocated(event_new(client->loop->events, fd, (short)(what | EV_PERSIST),
                                    on_socket_ready, client));
        event_add(event, NULL);
    }
    curl_multi_assign(client->multi, fd, event);
    return 0;
}

static int set_timeout(CURLM *multi, long delay_ms, void *context)
{
    struct http_client *client = context;

    (void)multi;
    if (delay_ms < 0)
        timer_stop(client->timer);
    else
        timer_set(client->timer, delay_ms);
    return 0;
}

void http_client_add(struct http_client *client, struct http_handle *handle)
{
    curl_easy_setopt(handle->easy, CURLOPT_PRIVATE, handle);
    curl_multi_add_handle(client->multi, handle->easy);
}

void http_client_remove(struct http_client *client, const struct http_handle *handle)
{
    curl_multi_remove_handle(client->multi, handle->easy);
}

struct http_client *http_client_new(struct loop *loop)
{
    struct http_client *client = xcalloc(1, sizeof *client);

    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        abort();
    client->loop = loop;
    client->timer = timer_new(loop, on_timeout, client);
    client->multi = allocated(curl_multi_init());
    curl_multi_setopt(client->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(client->multi, CURLMOPT_SOCKETDATA, client);
    curl_multi_setopt(client->multi, CURLMOPT_TIMERFUNCTION, set_timeout);
    curl_multi_setopt(client->multi, CURLMOPT_TIMERDATA, client);
    curl_multi_setopt(client->multi, CURLMOPT_MAXCONNECTS, IDLE_CONNECTIONS);
#if CURL_AT_LEAST_VERSION(8, 20, 0)
    /* Look-ups share a pool of threads. Slow ones must hold up neither a stop nor other names. */
    curl_multi_setopt(client->multi, CURLMOPT_QUICK_EXIT, 1L);
    curl_multi_setopt(client->multi, CURLMOPT_RESOLVE_THREADS_MAX, MAX_LOOK_UPS);
#endif
    return client;
}

void http_client_free(struct http_client *client)
{
    curl_multi_cleanup(client->multi);
    timer_free(client->timer);
    free(client);
    curl_global_cleanup();
}
