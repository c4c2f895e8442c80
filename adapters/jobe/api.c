#include "adapters/jobe/api.h"

#include <inttypes.h>
#include <string.h>

#include "protocol/base/http.h"
#include "protocol/base/json.h"
#include "protocol/base/text.h"

#define EXCERPT_BYTES 600

/* In Jobe's megabytes, of 1,024,000 bytes. */
#define STREAM_MEGABYTES 40
#define FILE_MEGABYTES 1100

enum jobe_outcome {
    JOBE_COMPILER_SPOKE = 11,
    JOBE_WROTE_TO_STDERR = 12,
    JOBE_TIME_LIMIT = 13,
    JOBE_SUCCESS = 15,
    JOBE_OVERLOADED = 21,
};

void jobe_open_endpoint(struct jobe *jobe)
{
    static const char bad_key[] = "check `api_key`";
    static const char bad_url[] = "`url` should end in /jobe/index.php/restapi";
    static const char no_room[] =
        "Jobe needs room on its disk, requests of 8 MiB and 128 MiB of PHP memory";
    static const struct endpoint_remedy remedies[] = {{200, bad_url},
                                                      {401, bad_key},
                                                      {403, bad_key},
                                                      {404, bad_url},
                                                      {413, no_room},
                                                      {500, no_room},
                                                      {0}};
    const struct jobe_options *options = jobe->options;

    jobe->endpoint = (struct endpoint){
        .judge = &jobe->judge,
        .loop = jobe->setup->loop,
        .url = xstrdup(options->url),
        .route = {options->ca_file, options->proxy},
        .credentials = options->api_key ? xasprintf("X-API-KEY: %s", options->api_key) : NULL,
        .timeout_ms = JOBE_TIMEOUT_MS,
        .max_answer_bytes = JOBE_SMALL_ANSWER_BYTES,
        .secrets = {{options->api_key}},
        .remedies = remedies,
    };
}

enum outcome jobe_refusal(const struct jobe *jobe, const struct http_answer *answer,
                          struct error *error)
{
    enum outcome outcome = endpoint_refusal(&jobe->endpoint, answer, error);

    if (!http_answered(answer, 400) || !http_mentions(answer, "cputime exceeds"))
        return outcome;
    error_set(error, "%s; set Jobe's cputime_upper_limit_secs to %d", error->text,
              JOBE_CPU_SECONDS);
    return OUTCOME_UNFIT;
}

static json_object *list_of(const char *text)
{
    json_object *list = json_new_array();

    json_append(list, json_new_string(text));
    return list;
}

json_object *jobe_new_run_spec(const char *source, const char *compile_arguments,
                               const char *run_arguments, int processes)
{
    json_object *spec = json_new_object(), *parameters = json_new_object();

    json_set_int(parameters, "cputime", JOBE_CPU_SECONDS);
    json_set_int(parameters, "memorylimit", 0);      /* Jobe's is on address space */
    json_set_int(parameters, "numprocs", processes); /* Jobe adds one: the launcher */
    json_set_int(parameters, "streamsize", STREAM_MEGABYTES);
    json_set_int(parameters, "disklimit", FILE_MEGABYTES);
    json_set(parameters, "compileargs", list_of(compile_arguments));
    json_set(parameters, "runargs", list_of(run_arguments));
    json_set_string(spec, "language_id", "c");
    json_set_string(spec, "sourcefilename", "prog.c");
    json_set_string(spec, "sourcecode", source);
    json_set(spec, "parameters", parameters);
    return spec;
}

static enum outcome fail_with(json_object *result, const char *member, const char *what,
                              struct error *error)
{
    char *text = json_member_text(result, member, EXCERPT_BYTES);

    error_set(error, "%s: %s", what, text && *text ? text : "no reason was given");
    free(text);
    return OUTCOME_FAILED;
}

static enum outcome read_outcome(json_object *result, struct error *error)
{
    int64_t code;

    if (!json_member_int(result, "outcome", &code) || !json_member_string(result, "stdout")) {
        error_set(error, "the answer lacks \"outcome\" or \"stdout\"; is `url` Jobe's REST API?");
        return OUTCOME_FAILED;
    }
    switch (code) {
    case JOBE_SUCCESS:
        return OUTCOME_DONE;
    case JOBE_OVERLOADED:
        error_set(error, "Jobe has no free slot");
        return OUTCOME_BUSY;
    case JOBE_COMPILER_SPOKE:
        return fail_with(result, "cmpinfo", "Jobe could not prepare the launcher", error);
    case JOBE_WROTE_TO_STDERR:
        return fail_with(result, "stderr", "the launcher failed", error);
    case JOBE_TIME_LIMIT:
        error_set(error, "Jobe stopped the launcher at its own time limit");
        return OUTCOME_FAILED;
    default:
        error_set(error, "Jobe gave the unexpected outcome %" PRId64, code);
        return OUTCOME_FAILED;
    }
}

enum outcome jobe_read_run(const struct buffer *body, struct buffer *output, struct error *error)
{
    json_object *result = json_parse(buffer_text(body), body->length, error);

    if (!result) {
        if (strchr(buffer_text(body), '<'))
            error_set(error, "the answer is an HTML page, from a proxy or from PHP");
        else
            error_prefix(error, "the answer");
        return OUTCOME_FAILED;
    }
    enum outcome outcome = read_outcome(result, error);
    if (outcome == OUTCOME_DONE)
        buffer_add_text(output, json_member_string(result, "stdout"));
    json_object_put(result);
    return outcome;
}
