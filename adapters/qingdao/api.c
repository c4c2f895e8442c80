#include "adapters/qingdao/api.h"

#include <inttypes.h>
#include <string.h>

#include "adapters/qingdao/launcher/room.h"
#include "protocol/base/json.h"
#include "protocol/base/sha256.h"
#include "protocol/base/text.h"

#define EXCERPT_BYTES 600
#define NO_LIMIT (-1)

enum test_result {
    RESULT_WRONG_ANSWER = -1,
    RESULT_ACCEPTED = 0,
    RESULT_RUNTIME_ERROR = 4,
};

void qingdao_open_endpoint(struct qingdao *server)
{
    const struct qingdao_options *options = server->options;

    server->endpoint = (struct endpoint){
        .judge = &server->judge,
        .loop = server->loop,
        .url = xstrdup(options->url),
        .route = {options->ca_file, options->proxy},
        .credentials = xasprintf("X-Judge-Server-Token: %s",
                                 sha256_of(options->token, strlen(options->token)).hex),
        .timeout_ms = QINGDAO_QUEUE_MS,
        .max_answer_bytes = QINGDAO_SMALL_ANSWER_BYTES,
        .hides_bodies = true, /* a refusal is a proxy's, and may repeat the token's header */
    };
}

enum outcome qingdao_refusal(const struct qingdao *server, const struct http_answer *answer,
                             struct error *error)
{
    enum outcome outcome = endpoint_refusal(&server->endpoint, answer, error);

    if (!answer->fault && outcome != OUTCOME_BUSY)
        error_set(error, "%s, which is no answer of a QingdaoU JudgeServer; check `url`",
                  error->text);
    return outcome;
}

/* The server's two users share no group, so the launcher's folder is open to all, but unlisted. */
static json_object *new_compile_step(const char *making)
{
    json_object *step = json_new_object();
    char *command = xasprintf("/bin/sh -c '%s && mkdir -m 733 \"$2\"' {src_path} {exe_path} %s",
                              making, QINGDAO_FOLDER);

    json_set_string(step, "src_name", "launcher.c");
    json_set_string(step, "exe_name", "launcher");
    json_set_int(step, "max_cpu_time", BUILD_TIME_MS);
    json_set_int(step, "max_real_time", BUILD_TIME_MS);
    json_set_int(step, "max_memory", NO_LIMIT);
    json_set_string(step, "compile_command", command);
    free(command);
    return step;
}

json_object *qingdao_new_job(const char *source, const char *making, const char *command,
                             int64_t time_ms)
{
    json_object *job = json_new_object(), *language = json_new_object(), *run = json_new_object();

    /* Every rule of the server forbids the launcher to start a process. It brings its own. */
    json_set_string(run, "seccomp_rule", "");
    json_set_string(run, "command", command);
    json_set(language, "compile", new_compile_step(making));
    json_set(language, "run", run);
    json_set(job, "language_config", language);
    json_set_string(job, "src", source);
    json_set_int(job, "max_cpu_time", time_ms);
    json_set_int(job, "max_memory", NO_LIMIT);
    json_set_bool(job, "output", true);
    return job;
}

static void describe_error(json_object *envelope, struct error *error)
{
    char *name = json_member_text(envelope, "err", EXCERPT_BYTES);
    char *text = json_member_text(envelope, "data", EXCERPT_BYTES);

    if (text_equal(name, "TokenVerificationFailed"))
        error_set(error, "the server refuses the token; check `token`");
    else if (text_equal(name, "InvalidRequest"))
        error_set(error, "the server does not know the path; check `url`");
    else if (text_equal(name, "CompileError"))
        error_set(error, "the server could not prepare the launcher: %s", text ? text : "");
    else
        error_set(error, "the server reports %s: %s", name ? name : "an error", text ? text : "");
    free(name);
    free(text);
}

json_object *qingdao_read_data(const struct buffer *body, json_type type, struct error *error)
{
    json_object *envelope = json_parse(buffer_text(body), body->length, error), *data = NULL;

    if (!envelope)
        error_prefix(error, "the answer");
    else if (json_has(envelope, "err"))
        describe_error(envelope, error);
    else if (!(data = json_object_get(json_member(envelope, "data", type))))
        error_set(error, "the answer lacks its \"data\"; is `url` a QingdaoU JudgeServer?");
    json_object_put(envelope);
    return data;
}

/* The output is compared with padding, so a wrong answer is the usual result. */
static bool check_test(json_object *test, bool *is_out_of_room, struct error *error)
{
    int64_t fault, result, signal, exit_code;

    if (!json_member_int(test, "error", &fault) || !json_member_int(test, "result", &result) ||
        !json_member_int(test, "signal", &signal) ||
        !json_member_int(test, "exit_code", &exit_code))
        return error_set(error, "the answer does not say how the launcher ended");
    if (fault != 0)
        return error_set(error, "the server's sandbox failed with error %" PRId64, fault);

    *is_out_of_room = result == RESULT_RUNTIME_ERROR && exit_code == ROOM_EXHAUSTED;
    if (result == RESULT_ACCEPTED || result == RESULT_WRONG_ANSWER || *is_out_of_room)
        return json_member_string(test, "output") || error_set(error, "the answer has no output");

    char *said = json_member_text(test, "output", EXCERPT_BYTES);
    error_set(error,
              "the launcher failed with result %" PRId64 ", signal %" PRId64
              " and exit code %" PRId64 ": %s",
              result, signal, exit_code, said && *said ? said : "it gave no reason");
    free(said);
    return false;
}

char *qingdao_read_output(const struct buffer *body, bool *is_out_of_room, struct error *error)
{
    json_object *tests = qingdao_read_data(body, json_type_array, error);
    char *output = NULL;

    if (!tests)
        return NULL;
    json_object *test = json_object_array_get_idx(tests, 0);
    if (json_object_array_length(tests) != 1)
        error_set(error, "the answer has %zu results for one test",
                  json_object_array_length(tests));
    else if (check_test(test, is_out_of_room, error))
        output = xstrdup(json_member_string(test, "output"));
    json_object_put(tests);
    return output;
}
