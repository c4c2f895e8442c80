/* Asks for /about, /config_info and /languages in turn. */
#include <string.h>

#include "adapters/judge0/allowance.h"
#include "adapters/judge0/api.h"
#include "adapters/judge0/languages.h"
#include "adapters/shared/judge_call.h"
#include "protocol/base/json.h"
#include "protocol/base/log.h"

#define FIRST_SAFE_VERSION "1.13.1"
#define FIRST_VERSION_TO_TAKE_ZERO "1.13.0" /* as a limit */
#define LEAST_STACK_KIB 8192

struct inquiry {
    struct judge_call base;
    struct judge0 *judge0;
    size_t question;
    struct offer offer;
    bool takes_archives;
};

static bool is_on(json_object *config, const char *name)
{
    bool on;

    return json_member_bool(config, name, &on) && on;
}

static enum outcome read_about(struct inquiry *inquiry, json_object *about, struct error *error)
{
    const struct judge0 *judge0 = inquiry->judge0;
    const char *version = json_member_string(about, "version");

    if (!version) {
        error_set(error, "it names no version");
        return OUTCOME_FAILED;
    }
    if (!judge0->offer.languages && strverscmp(version, FIRST_SAFE_VERSION) < 0)
        log_warning("backend %s: a program can escape from Judge0 %.20s; upgrade it to %s",
                    judge0->setup->name, version, FIRST_SAFE_VERSION);
    inquiry->offer.lifts_stack = strverscmp(version, FIRST_VERSION_TO_TAKE_ZERO) >= 0;
    return OUTCOME_DONE;
}

static bool read_maximum(json_object *config, const char *name, int64_t *value)
{
    return json_member_int(config, name, value) && *value > 0 && *value <= INT32_MAX;
}

static enum outcome read_config(struct inquiry *inquiry, json_object *config, struct error *error)
{
    struct offer *offer = &inquiry->offer;

    if (is_on(config, "maintenance_mode")) {
        error_set(error, "Judge0 is in maintenance");
        return OUTCOME_BUSY;
    }
    if (!judge0_member_ms(config, "max_cpu_time_limit", &offer->most.cpu_ms) ||
        !judge0_member_ms(config, "max_cpu_extra_time", &offer->most.extra_ms) ||
        !judge0_member_ms(config, "max_wall_time_limit", &offer->most.wall_ms) ||
        !read_maximum(config, "max_memory_limit", &offer->most.memory_kib) ||
        !read_maximum(config, "max_max_file_size", &offer->most.file_kib) ||
        !read_maximum(config, "max_max_processes_and_or_threads", &offer->most.processes) ||
        !read_maximum(config, "max_stack_limit", &offer->most.stack_kib) ||
        offer->most.cpu_ms == 0) {
        error_set(error, "a maximum is missing");
        return OUTCOME_FAILED;
    }
    if (offer->most.stack_kib < LEAST_STACK_KIB || offer->most.processes < ALLOWANCE_PROCESSES) {
        error_set(error,
                  "set MAX_STACK_LIMIT to %d and MAX_MAX_PROCESSES_AND_OR_THREADS to %d, "
                  "or more",
                  LEAST_STACK_KIB, ALLOWANCE_PROCESSES);
        return OUTCOME_FAILED;
    }
    inquiry->takes_archives = is_on(config, "enable_additional_files") &&
                              read_maximum(config, "max_extract_size", &offer->unpacked_kib);
    offer->has_batches = is_on(config, "enable_batched_submissions");
    offer->deletes =
        is_on(config, "enable_submission_delete") && inquiry->judge0->options->auth_user;
    return OUTCOME_DONE;
}

static enum outcome read_languages(struct inquiry *inquiry, json_object *list, struct error *error)
{
    struct judge0 *judge0 = inquiry->judge0;

    if (!json_object_is_type(list, json_type_array)) {
        error_set(error, "the answer is no list");
        return OUTCOME_FAILED;
    }
    if (!judge0->offer.languages && !inquiry->offer.deletes && !judge0->setup->only_looks)
        log_warning("backend %s: " JUDGE0_KEEPS_TESTS, judge0->setup->name);
    json_object_put(judge0->offer.languages);
    judge0->offer = inquiry->offer;
    judge0->offer.languages = json_object_get(list);
    judge0->offer.scripts_id = inquiry->takes_archives ? judge0_scripts_id(list) : 0;
    judge0->judge.keeps_builds = judge0->judge.runs_checkers = judge0->offer.scripts_id != 0;
    return OUTCOME_DONE;
}

static const struct {
    const char *path;
    enum outcome (*read)(struct inquiry *inquiry, json_object *answer, struct error *error);
} questions[] = {
    {"/about", read_about}, {"/config_info", read_config}, {"/languages", read_languages}};

static void on_answer(void *context, const struct http_answer *answer);

static void ask(struct inquiry *inquiry)
{
    inquiry->base.step =
        endpoint_send(&inquiry->judge0->endpoint, questions[inquiry->question].path,
                      (struct http_request){0}, on_answer, inquiry);
}

static void on_answer(void *context, const struct http_answer *answer)
{
    struct inquiry *inquiry = context;
    json_object *document;
    struct error error;
    enum outcome outcome = judge0_read(inquiry->judge0, answer, &document, &error);

    inquiry->base.step = NULL;
    if (outcome == OUTCOME_DONE)
        outcome = questions[inquiry->question].read(inquiry, document, &error);
    json_object_put(document);

    if (outcome != OUTCOME_DONE) {
        error_prefix(&error, "GET %s", questions[inquiry->question].path);
    } else if (++inquiry->question < COUNT_OF(questions)) {
        ask(inquiry);
        return;
    }
    judge_call_end(&inquiry->base, outcome, error.text);
}

struct call *judge0_probe(struct judge *judge, outcome_fn *done, void *context)
{
    struct judge0 *judge0 = (struct judge0 *)judge;
    struct inquiry *inquiry =
        judge_call_new(sizeof *inquiry, judge, judge0->setup->loop, done, context);

    inquiry->judge0 = judge0;
    ask(inquiry);
    return &inquiry->base.call;
}
