/* The Jobe adapter: its settings, and what a Jobe offers. */
#include "adapters/adapter.h"
#include "protocol/base/http.h"
#include "protocol/base/json.h"

struct jobe_options {
    char *url;
    char *api_key;
    char *ca_file;
    char *proxy;
};

struct jobe {
    struct backend backend;
    const struct backend_setup *setup;
};

struct probe {
    struct call call;
    struct call *request;
    outcome_fn *done;
    void *context;
};

static void probe_free(struct call *call)
{
    struct probe *probe = (struct probe *)call;

    call_cancel(&probe->request);
    free(probe);
}

static void on_languages(void *context, const struct http_answer *answer)
{
    struct probe *probe = context;
    struct error error;
    bool ok = !answer->fault && answer->status == 200 && !answer->is_html;

    probe->request = NULL;
    http_describe(answer, &error);
    probe->done(probe->context, ok ? OUTCOME_DONE : OUTCOME_FAILED, ok ? NULL : error.text);
    probe_free(&probe->call);
}

static struct call *jobe_probe(struct backend *backend, outcome_fn *done, void *context)
{
    const struct backend_setup *setup = ((struct jobe *)backend)->setup;
    const struct jobe_options *options = setup->options;
    struct probe *probe = xcalloc(1, sizeof *probe);
    char *url = xasprintf("%s/languages", options->url);
    struct http_request request = {.method = "GET",
                                   .url = url,
                                   .route = {options->ca_file, options->proxy},
                                   .max_answer_bytes = 64 * KIB,
                                   .timeout_ms = 30 * SECOND_MS};

    *probe = (struct probe){.call = {probe_free}, .done = done, .context = context};
    probe->request = http_send(setup->loop, &request, on_languages, probe);
    free(url);
    return &probe->call;
}

static void jobe_close(struct backend *backend)
{
    free(backend);
}

static struct backend *jobe_open(const struct backend_setup *setup)
{
    static const struct backend_calls calls = {.close = jobe_close, .probe = jobe_probe};
    struct jobe *jobe = xcalloc(1, sizeof *jobe);

    *jobe = (struct jobe){.backend = {&calls}, .setup = setup};
    return &jobe->backend;
}

static enum adapter_kind jobe_kind(const void *options)
{
    (void)options;
    return ADAPTER_EXECUTOR;
}

static const struct setting settings[] = {
    {"url", SETTING_URL, .required = true, .offset = offsetof(struct jobe_options, url)},
    {"api_key", SETTING_SECRET, .offset = offsetof(struct jobe_options, api_key)},
    {"ca_file", SETTING_FILE, .offset = offsetof(struct jobe_options, ca_file)},
    {"proxy", SETTING_TEXT, .offset = offsetof(struct jobe_options, proxy)},
    {0},
};

const struct adapter jobe_adapter = {"jobe", settings, sizeof(struct jobe_options), jobe_kind,
                                     jobe_open};
