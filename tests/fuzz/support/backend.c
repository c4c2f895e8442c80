#include "tests/fuzz/support/backend.h"

#include <stdio.h>

#include "tests/fuzz/support/fake_judge.h"
#include "tests/fuzz/support/invariants.h"
#include "tests/support/fake_loop.h"

#define URL "url: " FAKE_JUDGE_URL

static const char configuration[] =
    "server: {" URL "}\n"
    "runner: {external: true}\n"
    "backends:\n"
    "- {name: jobe, adapter: jobe, " URL ", api_key: secret}\n"
    "- {name: judge0, adapter: judge0, " URL ", auth_token: secret, auth_user: secret}\n"
    "- {name: qingdao, adapter: qingdao, " URL ", token: secret}\n"
    "- {name: go-judge, adapter: go-judge, " URL ", token: secret}\n"
    "- {name: executor, adapter: command, kind: executor, command: [/bin/false], interactive: "
    "true}\n"
    "- {name: grader, adapter: command, kind: grader, command: [/bin/false], problem_types: "
    "[a@1]}\n"
    "- {name: domjudge, adapter: domjudge, " URL ", username: u, password: secret, contest: c}\n"
    "- {name: ejudge, adapter: ejudge, " URL ", token: secret, contest: 1}\n"
    "- {name: uva, adapter: uva, " URL ", api_" URL ", username: u, password: secret}\n";

static bool has_ended;
static enum outcome last_outcome;

void backend_ended(void *context, enum outcome outcome, const char *why)
{
    assert(!context && !has_ended);
    assert((outcome == OUTCOME_DONE) == (why == NULL));
    if (why) {
        check_sentence(why);
        log_info("the backend %s: %s", outcome_verb(outcome), why);
    }
    has_ended = true;
    last_outcome = outcome;
}

enum outcome backend_await(const struct call *call)
{
    assert(call && !has_ended);
    fake_loop_run_until(&has_ended);
    has_ended = false;
    return last_outcome;
}

static const struct config *load_config(void)
{
    char *path =
        scratch_file("aj-gateway.yml", (struct input){configuration, strlen(configuration)});
    struct config_problems problems;
    const struct config *config = config_load(path, &problems);

    for (size_t i = 0; i < problems.count; i++)
        fprintf(stderr, "line %d: %s\n", problems.items[i].line, problems.items[i].message);
    assert(config);
    free(path);
    return config;
}

static const struct backend_config *find_backend(const char *heading, enum adapter_kind kind)
{
    static const struct config *config;

    if (!config)
        config = load_config();
    for (size_t i = 0; i < config->backend_count; i++)
        if (strstr(heading, config->backends[i].name) == heading &&
            config->backends[i].kind == kind)
            return &config->backends[i];
    return NULL;
}

static bool passes_probe(const struct bench *bench)
{
    const struct judge_calls *calls = bench->backend->calls;
    struct string_list advice = {0};

    if (calls->probe &&
        backend_await(calls->probe(bench->backend, backend_ended, NULL)) != OUTCOME_DONE)
        return false;
    if (calls->advise)
        calls->advise(bench->backend, &advice);
    string_list_clear(&advice);
    return true;
}

static bool open_and_use(struct bench *bench, bool (*use)(const struct bench *bench))
{
    char *folder = scratch_folder("work"), *source = scratch_file("source", (struct input){"a", 1});
    struct judge_setup setup = {.loop = loop_new(),
                                .name = bench->config->name,
                                .options = bench->config->options,
                                .work_folder = folder};

    fake_loop_reset(0);
    bench->folder = folder;
    bench->source_path = source;
    bench->backend = bench->config->adapter->open(&setup);
    bool is_taken = passes_probe(bench) && use(bench);
    bench->backend->calls->close(bench->backend);
    fake_loop_reset(0);
    loop_free(setup.loop);
    free(source);
    free(folder);
    return is_taken;
}

bool backend_fuzz(struct input input, enum adapter_kind kind,
                  bool (*use)(const struct bench *bench))
{
    struct input first = input_take_part(&input);
    char *heading = xstrndup(first.bytes, first.length);
    struct bench bench = {.config = find_backend(heading, kind), .heading = heading};

    fake_judge_start(input);
    bool is_taken = bench.config && open_and_use(&bench, use);
    free(heading);
    return is_taken;
}
