#include "protocol/base/http.h"

#include <assert.h>
#include <curl/curl.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "protocol/base/clock.h"
#include "protocol/base/http_client.h"
#include "protocol/base/scratch.h"
#include "protocol/base/shortage.h"
#include "protocol/base/text.h"
#include "protocol/base/timer.h"
#include "protocol/base/worker.h"

#define CONNECT_TIMEOUT_MS (10 * SECOND_MS)
/* libcurl looks at every kept connection whenever it starts a request, which costs a large pool
 * more at rest than all else. */
#define MAX_IDLE_SECONDS 10L
#define MAX_RETRY_AFTER_MS HOUR_MS
#define MAX_KEPT_BESIDE_SINK (64 * KIB) /* a refusal is small, whatever the real answer is */
#define SLICE_BYTES (512 * KIB)

struct http_cookies {
    CURLSH *share;
};

struct transfer {
    struct call call;
    struct loop *loop;
    struct http_handle handle;
    struct curl_slist *headers;
    curl_mime *form;
    FILE *upload;
    struct timer *early_end; /* only for a request that could not start */
    struct timer *next_slice;
    char curl_error[CURL_ERROR_SIZE];

    sink_fn *sink;
    void *sink_context;
    int64_t max_bytes;
    int64_t received;
    int64_t slice_start;
    bool wants_json;
    struct call *parsing;
    struct http_answer answer;
    http_done_fn *done;
    void *context;
};

static void transfer_free(struct call *call)
{
    struct transfer *transfer = (struct transfer *)call;

    call_cancel(&transfer->parsing);
    json_object_put(transfer->answer.document);
    http_client_remove(transfer->loop->http, &transfer->handle);
    curl_easy_cleanup(transfer->handle.easy);
    curl_slist_free_all(transfer->headers);
    curl_mime_free(transfer->form);
    if (transfer->upload)
        fclose(transfer->upload);
    timer_free(transfer->early_end);
    timer_free(transfer->next_slice);
    buffer_clear(&transfer->answer.body);
    free(transfer);
}

static void transfer_end(void *context)
{
    struct transfer *transfer = context;

    transfer->done(transfer->context, &transfer->answer);
    transfer_free(&transfer->call);
}

/* On a worker. The payload is an answer of its own, since the transfer may be cancelled. */
static void parse_body(void *payload)
{
    struct http_answer *answer = payload;

    answer->document =
        json_parse(buffer_text(&answer->body), answer->body.length, &answer->json_error);
}

static void release_answer(void *payload)
{
    struct http_answer *answer = payload;

    json_object_put(answer->document);
    buffer_clear(&answer->body);
    free(answer);
}

static void on_body_parsed(void *context, void *payload)
{
    struct transfer *transfer = context;
    struct http_answer *parsed = payload;

    transfer->parsing = NULL;
    transfer->answer = *parsed;
    *parsed = (struct http_answer){0};
    transfer_end(transfer);
}

static void parse_and_end(struct transfer *transfer)
{
    static const struct work_type parsing = {parse_body, release_answer};
    struct http_answer *answer = &transfer->answer;

    if (json_is_small(answer->body.data, answer->body.length)) {
        parse_body(answer);
        transfer_end(transfer);
        return;
    }

    struct http_answer *payload = xcalloc(1, sizeof *payload);
    *payload = *answer;
    answer->body = (struct buffer){0};
    timer_stop(transfer->next_slice);
    http_client_remove(transfer->loop->http, &transfer->handle);
    transfer->parsing =
        worker_run_alone(transfer->loop, &parsing, payload, on_body_parsed, transfer);
}

static void note_transport_fault(struct transfer *transfer, CURLcode code)
{
    struct http_answer *answer = &transfer->answer;
    const char *said = *transfer->curl_error ? transfer->curl_error : curl_easy_strerror(code);

    answer->fault = HTTP_FAULT_TRANSPORT;
    answer->is_untrusted = code == CURLE_PEER_FAILED_VERIFICATION;
    if (strstr(said, "Unsupported proxy")) /* libcurl goes on to quote it, password and all */
        said = "`proxy` is not usable; write it as http://[USER:PASSWORD@]HOST:PORT";
    if (shortage_of_descriptors())
        error_errno(&answer->error, "%s", said);
    else
        error_set(&answer->error, "%s", said);
}

static void on_transfer_ended(struct http_handle *handle, CURLcode code)
{
    struct transfer *transfer = CONTAINER_OF(handle, struct transfer, handle);
    struct http_answer *answer = &transfer->answer;
    const char *type = NULL;
    curl_off_t retry_after = 0;

    curl_easy_getinfo(handle->easy, CURLINFO_RESPONSE_CODE, &answer->status);
    curl_easy_getinfo(handle->easy, CURLINFO_CONTENT_TYPE, &type);
    curl_easy_getinfo(handle->easy, CURLINFO_RETRY_AFTER, &retry_after);
    curl_easy_getinfo(handle->easy, CURLINFO_REDIRECT_URL, &answer->location);
    answer->is_html = type && strcasestr(type, "text/html");
    answer->retry_after_ms = MIN(MAX(retry_after, 0), MAX_RETRY_AFTER_MS / SECOND_MS) * SECOND_MS;
    if (code != CURLE_OK && !answer->fault)
        note_transport_fault(transfer, code);
    if (transfer->wants_json && !answer->fault)
        parse_and_end(transfer);
    else
        transfer_end(transfer);
}

/* Runs before each sending of the request, libcurl's own repeats too. */
// NOLINTNEXTLINE(readability-non-const-parameter): libcurl's signature
static int on_connected(void *context, char *peer, char *local, int peer_port, int local_port)
{
    struct transfer *transfer = context;
    bool is_repeat = !transfer->answer.unsent;

    (void)peer, (void)local, (void)peer_port, (void)local_port;
    transfer->answer.unsent = false;
    return is_repeat && transfer->answer.was_once ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
}

/* A busy peer sends the same one all through a second, and it is slow to parse. */
static int64_t read_date_ms(const char *text, size_t length)
{
    static _Thread_local char latest[64];
    static _Thread_local int64_t latest_ms;

    length = MIN(length, sizeof latest - 1);
    if (latest[length] || memcmp(latest, text, length) != 0) {
        *(char *)mempcpy(latest, text, length) = '\0';
        time_t seconds = curl_getdate(latest, NULL);

        latest_ms = MAX(seconds, 0) * SECOND_MS;
    }
    return latest_ms;
}

static size_t on_header(const char *line, size_t size, size_t length, void *context)
{
    static const char date[] = "Date:";
    struct transfer *transfer = context;

    (void)size;
    if (length > strlen(date) && strncasecmp(line, date, strlen(date)) == 0)
        transfer->answer.date_ms = read_date_ms(line + strlen(date), length - strlen(date));
    return length;
}

static void begin_slice(void *context)
{
    struct transfer *transfer = context;
    CURLcode code = curl_easy_pause(transfer->handle.easy, CURLPAUSE_CONT);

    if (code != CURLE_OK)
        on_transfer_ended(&transfer->handle, code);
}

/* libcurl reads for as long as there are bytes, so a fast peer would have the loop to itself. */
static void end_slice(struct transfer *transfer)
{
    transfer->slice_start = transfer->received;
    curl_easy_pause(transfer->handle.easy, CURLPAUSE_RECV);
    timer_set(transfer->next_slice, 0);
}

/* Counts for itself, since CURLOPT_MAXFILESIZE overlooks a chunked answer. */
static size_t on_body(const char *bytes, size_t size, size_t length, void *context)
{
    struct transfer *transfer = context;
    struct http_answer *answer = &transfer->answer;
    curl_off_t announced = 0;

    (void)size;
    curl_easy_getinfo(transfer->handle.easy, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &announced);
    curl_easy_getinfo(transfer->handle.easy, CURLINFO_RESPONSE_CODE, &answer->status);
    bool streamed = transfer->sink && answer->status / 100 == 2;
    int64_t limit = transfer->sink && !streamed ? MAX_KEPT_BESIDE_SINK : transfer->max_bytes;

    transfer->received += (int64_t)length;
    answer->announced_bytes = MAX(announced, 0);
    if (MAX(transfer->received, announced) > limit) {
        answer->fault = HTTP_FAULT_TOO_LARGE;
        error_set(&answer->error, "the answer is longer than %" PRId64 " bytes", limit);
    } else if (!streamed) {
        buffer_add(&answer->body, bytes, length);
    } else if (!transfer->sink(transfer->sink_context, bytes, length, &answer->error)) {
        answer->fault = HTTP_FAULT_LOCAL;
    }
    if (answer->fault)
        return 0;
    if (transfer->received - transfer->slice_start >= SLICE_BYTES)
        end_slice(transfer);
    return length;
}

static void add_header(struct transfer *transfer, const char *line)
{
    assert(!strpbrk(line, "\r\n"));
    transfer->headers = allocated(curl_slist_append(transfer->headers, line));
}

static bool set_part_from_file(curl_mimepart *part, const char *path)
{
    struct buffer bytes = {0};
    CURLcode code = scratch_read(path, &bytes) ? curl_mime_data(part, bytes.data, bytes.length)
                                               : curl_mime_filedata(part, path);

    buffer_clear(&bytes);
    return code == CURLE_OK;
}

static bool set_form(struct transfer *transfer, const struct http_part *parts, size_t count)
{
    transfer->form = allocated(curl_mime_init(transfer->handle.easy));
    for (size_t i = 0; i < count; i++) {
        curl_mimepart *part = allocated(curl_mime_addpart(transfer->form));

        if (!parts[i].path)
            curl_mime_data(part, parts[i].bytes, parts[i].length);
        else if (!set_part_from_file(part, parts[i].path))
            return error_set(&transfer->answer.error, "cannot read %s", parts[i].path);
        curl_mime_name(part, parts[i].name);
        curl_mime_filename(part, parts[i].file_name);
        curl_mime_type(part, parts[i].content_type);
    }
    curl_easy_setopt(transfer->handle.easy, CURLOPT_MIMEPOST, transfer->form);
    return true;
}

static int seek_upload(void *upload, curl_off_t offset, int origin)
{
    return fseeko(upload, offset, origin) == 0 ? CURL_SEEKFUNC_OK : CURL_SEEKFUNC_FAIL;
}

static bool set_upload(struct transfer *transfer, const char *path)
{
    CURL *easy = transfer->handle.easy;

    transfer->upload = file_open(path, "rbe");
    if (!transfer->upload)
        return error_errno(&transfer->answer.error, "cannot open %s", path);
    curl_easy_setopt(easy, CURLOPT_UPLOAD, 1L);
    curl_easy_setopt(easy, CURLOPT_READDATA, transfer->upload);
    curl_easy_setopt(easy, CURLOPT_INFILESIZE_LARGE, (curl_off_t)file_size(path));
    curl_easy_setopt(easy, CURLOPT_SEEKFUNCTION, seek_upload);
    curl_easy_setopt(easy, CURLOPT_SEEKDATA, transfer->upload);
    return true;
}

static bool set_message(struct transfer *transfer, const struct http_request *request)
{
    CURL *easy = transfer->handle.easy;

    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(easy, CURLOPT_NOBODY, (long)text_equal(request->method, "HEAD"));
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "aj-gateway/" AJ_VERSION);
    add_header(transfer, "Expect:"); /* else a large body waits a second for "100 Continue" */
    for (size_t i = 0; i < COUNT_OF(request->headers); i++)
        if (request->headers[i])
            add_header(transfer, request->headers[i]);
    if (request->json || request->json_path)
        add_header(transfer, "Content-Type: application/json");
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, transfer->headers);

    curl_easy_setopt(easy, CURLOPT_USERNAME, request->username);
    curl_easy_setopt(easy, CURLOPT_PASSWORD, request->password);
    if (request->cookies) {
        curl_easy_setopt(easy, CURLOPT_SHARE, request->cookies->share);
        curl_easy_setopt(easy, CURLOPT_COOKIEFILE, ""); /* a share alone leaves cookies off */
    }

    if (request->json || request->form)
        curl_easy_setopt(easy, CURLOPT_COPYPOSTFIELDS,
                         request->json ? request->json : request->form);
    if (request->parts)
        return set_form(transfer, request->parts, request->part_count);
    return !request->json_path || set_upload(transfer, request->json_path);
}

static void set_connection(CURL *easy, const struct http_request *request)
{
    curl_easy_setopt(easy, CURLOPT_URL, request->url);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L); /* do not wait for a slow name look-up */
#else
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS));
#endif
    /* With HTTP/2 all calls share a connection, which a timeout leaves open although it is dead. */
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(easy, CURLOPT_PROXY, request->route.proxy ? request->route.proxy : "");
    curl_easy_setopt(easy, CURLOPT_NOPROXY, ""); /* NULL would mean the environment's */
    if (request->route.ca_file) {
        curl_easy_setopt(easy, CURLOPT_CAINFO, request->route.ca_file);
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
        /* The system's folder stays for a proxy, whose certificate is often of another issuer. */
        curl_easy_setopt(easy, CURLOPT_PROXY_CAINFO, request->route.ca_file);
    }
    /* A kept connection that the peer has just closed would leave the outcome in doubt. */
    curl_easy_setopt(easy, CURLOPT_FRESH_CONNECT, (long)request->once);
    curl_easy_setopt(easy, CURLOPT_FORBID_REUSE, (long)request->once);
    curl_easy_setopt(easy, CURLOPT_MAXAGE_CONN, MAX_IDLE_SECONDS);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT_MS);
    curl_easy_setopt(
        easy, CURLOPT_TIMEOUT_MS,
        (long)(request->timeout_ms > 0 ? request->timeout_ms : HTTP_DEFAULT_TIMEOUT_MS));
    curl_easy_setopt(easy, CURLOPT_LOW_SPEED_LIMIT, (long)MAX(request->min_rate, 1));
    curl_easy_setopt(easy, CURLOPT_LOW_SPEED_TIME, (long)(request->stall_ms / SECOND_MS));
}

struct call *http_send(struct loop *loop, const struct http_request *request, http_done_fn *done,
                       void *context)
{
    struct transfer *transfer = xcalloc(1, sizeof *transfer);
    CURL *easy = allocated(curl_easy_init());
    int64_t max_bytes =
        request->max_answer_bytes > 0 ? request->max_answer_bytes : HTTP_DEFAULT_ANSWER_BYTES;

    *transfer = (struct transfer){.call = {transfer_free},
                                  .loop = loop,
                                  .handle = {easy, on_transfer_ended},
                                  .next_slice = timer_new(loop, begin_slice, transfer),
                                  .sink = request->sink,
                                  .sink_context = request->sink_context,
                                  .max_bytes = max_bytes,
                                  .wants_json = request->wants_json,
                                  .answer = {.unsent = true, .was_once = request->once},
                                  .done = done,
                                  .context = context};
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, transfer->curl_error);
    curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, on_connected);
    curl_easy_setopt(easy, CURLOPT_PREREQDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
    set_connection(easy, request);

    if (set_message(transfer, request)) {
        http_client_add(loop->http, &transfer->handle);
    } else {
        transfer->answer.fault = HTTP_FAULT_LOCAL;
        transfer->early_end = timer_new(loop, transfer_end, transfer);
        timer_set(transfer->early_end, 0);
    }
    return &transfer->call;
}

struct http_cookies *http_cookies_new(void)
{
    struct http_cookies *cookies = xcalloc(1, sizeof *cookies);

    cookies->share = allocated(curl_share_init());
    curl_share_setopt(cookies->share, CURLSHOPT_SHARE, CURL_LOCK_DATA_COOKIE);
    return cookies;
}

void http_cookies_free(struct http_cookies *cookies)
{
    curl_share_cleanup(cookies->share);
    free(cookies);
}

#define EXCERPT_BYTES 200

char *http_escape(const char *text)
{
    char *escaped = allocated(curl_easy_escape(NULL, text, 0));
    char *copy = xstrdup(escaped);

    curl_free(escaped);
    return copy;
}

void http_add_field(struct buffer *fields, const char *name, const char *value)
{
    char *escaped_name = http_escape(name), *escaped_value = http_escape(value);

    buffer_printf(fields, "%s%s=%s", fields->length ? "&" : "", escaped_name, escaped_value);
    free(escaped_name);
    free(escaped_value);
}

struct http_part http_field_part(const char *name, const char *text)
{
    return (struct http_part){
        .name = name, .bytes = text ? text : "", .length = text ? strlen(text) : 0};
}

bool http_answered(const struct http_answer *answer, long status)
{
    return !answer->fault && answer->status == status;
}

bool http_mentions(const struct http_answer *answer, const char *text)
{
    return text && memmem(buffer_text(&answer->body), answer->body.length, text, strlen(text));
}

static bool repeats_secret(const struct http_answer *answer, const struct http_secrets *secrets)
{
    for (size_t i = 0; i < COUNT_OF(secrets->signs); i++)
        if (http_mentions(answer, secrets->signs[i]))
            return true;
    return false;
}

void http_describe(const struct http_answer *answer, struct http_secrets secrets,
                   struct error *error)
{
    if (answer->fault) {
        *error = answer->error;
    } else if (answer->is_html && http_mentions(answer, "<")) {
        error_set(error, "HTTP %ld with an HTML page, from a proxy or a wrong address",
                  answer->status);
    } else if (answer->body.length == 0 || repeats_secret(answer, &secrets)) {
        error_set(error, "HTTP %ld", answer->status);
    } else {
        char *excerpt = text_clean(answer->body.data, answer->body.length, EXCERPT_BYTES);

        error_set(error, "HTTP %ld: %s", answer->status, excerpt);
        free(excerpt);
    }
}
