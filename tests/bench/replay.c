/* bench-replay ORIGIN RECORDING JOBS LANES
 *
 * The bare libcurl loop. It makes the recorded calls of one job, in order, JOBS times over and
 * LANES jobs at once. It builds no request, reads no answer and touches no file. */
#include <curl/curl.h>
#include <stdio.h>

#include "protocol/base/json.h"

#define POLL_MS 1000

struct recorded_call {
    const char *method;
    char *url;
    struct curl_slist *headers;
    const char *body; /* may be NULL */
};

struct replay {
    CURLM *multi;
    struct recorded_call *calls;
    size_t call_count;
    int64_t jobs_left;
    int64_t busy_lanes;
};

struct lane {
    CURL *easy;
    size_t next;
};

static void read_calls(struct replay *replay, const char *origin, json_object *recording)
{
    replay->call_count = json_object_array_length(recording);
    replay->calls = xcalloc(replay->call_count, sizeof *replay->calls);
    for (size_t i = 0; i < replay->call_count; i++) {
        json_object *call = json_object_array_get_idx(recording, i);
        const char *type = json_member_string(call, "type");
        char *header = xasprintf("Content-Type: %s", type ? type : "");

        replay->calls[i] = (struct recorded_call){
            .method = json_member_string(call, "method"),
            .url = xasprintf("%s%s", origin, json_member_string(call, "path")),
            .headers = curl_slist_append(curl_slist_append(NULL, "Expect:"), header),
            .body = json_member_string(call, "body")};
        free(header);
    }
}

static size_t discard(const char *bytes, size_t size, size_t length, void *context)
{
    (void)bytes, (void)size, (void)context;
    return length;
}

static void send_next(struct replay *replay, struct lane *lane)
{
    const struct recorded_call *call = &replay->calls[lane->next];

    if (lane->next == 0 && replay->jobs_left-- <= 0) {
        replay->busy_lanes--;
        return;
    }
    lane->next = (lane->next + 1) % replay->call_count;
    curl_easy_setopt(lane->easy, CURLOPT_URL, call->url);
    curl_easy_setopt(lane->easy, CURLOPT_CUSTOMREQUEST, call->method);
    curl_easy_setopt(lane->easy, CURLOPT_HTTPHEADER, call->headers);
    if (call->body)
        curl_easy_setopt(lane->easy, CURLOPT_POSTFIELDS, call->body);
    else
        curl_easy_setopt(lane->easy, CURLOPT_HTTPGET, 1L);
    curl_multi_add_handle(replay->multi, lane->easy);
}

static void open_lane(struct replay *replay, struct lane *lane)
{
    lane->easy = allocated(curl_easy_init());
    curl_easy_setopt(lane->easy, CURLOPT_PRIVATE, lane);
    curl_easy_setopt(lane->easy, CURLOPT_PROXY, "");
    curl_easy_setopt(lane->easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(lane->easy, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(lane->easy, CURLOPT_WRITEFUNCTION, discard);
    replay->busy_lanes++;
    send_next(replay, lane);
}

static CURLcode run(struct replay *replay)
{
    while (replay->busy_lanes) {
        CURLMsg *message;
        int unused;

        curl_multi_poll(replay->multi, NULL, 0, POLL_MS, NULL);
        curl_multi_perform(replay->multi, &unused);
        while ((message = curl_multi_info_read(replay->multi, &unused))) {
            char *lane;

            if (message->data.result != CURLE_OK)
                return message->data.result;
            curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &lane);
            curl_multi_remove_handle(replay->multi, message->easy_handle);
            send_next(replay, (struct lane *)lane);
        }
    }
    return CURLE_OK;
}

int main(int argc, char **argv)
{
    static struct replay replay;
    json_object *recording = argc == 5 ? json_object_from_file(argv[2]) : NULL;

    if (!recording) {
        fputs("usage: bench-replay ORIGIN RECORDING JOBS LANES\n", stderr);
        return 2;
    }
    size_t lane_count = strtoul(argv[4], NULL, 10);
    struct lane *lanes = xcalloc(lane_count, sizeof *lanes);

    curl_global_init(CURL_GLOBAL_DEFAULT);
    replay.multi = allocated(curl_multi_init());
    replay.jobs_left = strtoll(argv[3], NULL, 10);
    read_calls(&replay, argv[1], recording);
    for (size_t i = 0; i < lane_count; i++)
        open_lane(&replay, &lanes[i]);

    CURLcode code = run(&replay);
    if (code != CURLE_OK)
        fprintf(stderr, "bench-replay: %s\n", curl_easy_strerror(code));
    free(lanes);
    return code != CURLE_OK;
}
