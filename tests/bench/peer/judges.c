/* A go-judge on which every program compiles with a warning and prints the same, and an ejudge that
 * stores every run and judges none. */
#include <event2/event.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "protocol/base/clock.h"
#include "protocol/base/text.h"
#include "tests/bench/peer/peer.h"

/* It does for a survey of the compilers, for a build and for a run. */
#define RESULT \
    "[{\"status\":\"Accepted\",\"exitStatus\":0,\"time\":1000000,\"runTime\":1000000," \
    "\"memory\":1048576,\"fileIds\":{\"%.*s\":\"FILE\"},\"files\":{\"messages\":\"warning\"," \
    "\"survey\":\"c11-gcc gcc\\ncpp17-gcc g++\"}}]"

static struct {
    int64_t running;
    int64_t busy_us; /* the sum over all runs, up to `counted_us` */
    int64_t counted_us;
    int64_t stored;
} judges;

static void count_runs(int64_t change)
{
    int64_t now = now_us();

    judges.busy_us += judges.running * (now - judges.counted_us);
    judges.counted_us = now;
    judges.running += change;
}

static void end_run(evutil_socket_t fd, short what, void *http)
{
    (void)fd, (void)what;
    count_runs(-1);
    reply_send(http, 0);
}

static int64_t run_length_ms(const struct peer *peer)
{
    static unsigned seed;

    return peer->run_ms - peer->spread_ms + rand_r(&seed) % (2 * peer->spread_ms + 1);
}

static void run(const struct request *request)
{
    json_object *commands = json_member(request->body, "cmd", json_type_array);
    json_object *command = commands ? json_object_array_get_idx(commands, 0) : NULL;
    json_object *kept = json_member(command, "copyOutCached", json_type_array);
    const char *name = kept ? json_object_get_string(json_object_array_get_idx(kept, 0)) : "";
    json_object *words = json_member(command, "args", json_type_array);
    bool is_solution = words && json_object_array_length(words) == 1;
    int64_t ms = run_length_ms(request->peer);

    evbuffer_add_printf(evhttp_request_get_output_buffer(request->http), RESULT,
                        (int)strcspn(name, "?"), name);
    if (is_solution && ms) {
        count_runs(+1);
        event_base_once(request->peer->loop->events, -1, EV_TIMEOUT, end_run, request->http,
                        &(struct timeval){ms / 1000, ms % 1000 * 1000});
    } else {
        reply_send(request->http, 0);
    }
}

void go_judge_answer(const struct request *request)
{
    bool stores = evhttp_request_get_command(request->http) == EVHTTP_REQ_POST;
    const char *answer = request->peer->output;

    if (text_equal(request->path, "run")) {
        run(request);
        return;
    }
    if (text_equal(request->path, "config"))
        answer = "{\"runnerConfig\":{\"cgroupType\":2}}";
    else if (text_equal(request->path, "file"))
        answer = stores ? "\"FILE\"" : "{}";
    evbuffer_add(evhttp_request_get_output_buffer(request->http), answer, strlen(answer));
    reply_send(request->http, 0);
}

void ejudge_answer(const struct request *request)
{
    judges.stored += text_equal(basename(request->path), "submit-run") &&
                     evhttp_request_get_command(request->http) == EVHTTP_REQ_POST;
    evbuffer_add_printf(evhttp_request_get_output_buffer(request->http),
                        "{\"ok\":true,\"server_time\":%" PRId64 ",\"result\":{\"run_id\":%" PRId64
                        ",\"total_runs\":%" PRId64 ",\"filtered_runs\":0,\"runs\":[]}}",
                        clock_wall_ms() / SECOND_MS, judges.stored - 1, judges.stored);
    reply_send(request->http, 0);
}

void judges_add_counts(json_object *counts)
{
    count_runs(0);
    json_set_int(counts, "now_us", judges.counted_us);
    json_set_int(counts, "busy_us", judges.busy_us);
    json_set_int(counts, "stored", judges.stored);
}
