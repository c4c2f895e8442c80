/* The adapter for QingdaoU's JudgeServer. The server's own result is no verdict: it leaves out
 * system time, mixes standard error into the output and carries only UTF-8. So it only ever runs
 * our launcher (launcher/main.c), and this file tells shared/launcher_driver.c how to ask for that.
 *
 * A request is a POST to /judge. Its source is the launcher in base64, and it has one test, whose
 * input is the plan. The expected output is only padding: the server limits files to twice that
 * length, and has no other way to ask for more than its default (launcher/room.h). The launcher
 * keeps a package's files for later requests (launcher/cache.h).
 *
 * The server answers its errors with HTTP 200. Each of them is a failure of the judge, and so is a
 * launcher that does not end well. A run that is too large or too long makes the judge unfit. */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "adapters/qingdao/launcher/room.h"
#include "adapters/recogniser.h"
#include "adapters/shared/launcher_driver.h"
#include "adapters/shared/plan_writer.h"
#include "protocol/base/sha256.h"
#include "protocol/base/text.h"

/* A full server says nothing, and lets a request wait. */
#define QUEUE_MS MINUTE_MS

/* For a survey, and for the launcher's own work. */
#define OVERHEAD_MS (20 * SECOND_MS)

/* The server holds a request in memory several times over, and sets no limit of its own. */
#define LARGEST_INPUT_BYTES (256 * MIB)

/* The server keeps three times a request's longest duration in an int, in milliseconds. */
#define LONGEST_TIME_LIMIT_MS DAY_MS

#define DEFAULT_FILE_BYTES (16 * MIB)
#define EXCERPT_BYTES 600
#define NO_LIMIT (-1)

/* Shell commands that turn the source "$0" into the launcher "$1". */
#define COMPILE_LAUNCHER "gcc -std=gnu11 -D_GNU_SOURCE -O2 -s -w -pthread -o \"$1\" \"$0\""
#define UNPACK_LAUNCHER "base64 -d \"$0\" >\"$1\""

/* The launcher, and a folder that it can write in. */
#define FOLDER "{exe_dir}/work"
#define LAUNCHER_AND_FOLDER "{exe_path} " FOLDER
#define CACHE_FOLDER "{exe_dir}/../aj-gateway"

/* The same two without a compile step, in the folder that the server makes for a run on files. */
#define UNPACKED_LAUNCHER_AND_FOLDER \
    "/bin/sh -c 'base64 -d \"$0\" >launcher && chmod 700 launcher && exec ./launcher . \"$@\"' " \
    "{exe_path}"

/* The launcher fails here unless it can keep one job's files from another. */
#define CHECK_AND_PRINT_LAUNCHER \
    "\"$1\" \"$2\" || exit; echo launcher $(base64 -w 0 \"$1\"); echo " WIRE_CONFINES_FILES " yes" \
    "; "

enum qingdao_result {
    RESULT_WRONG_ANSWER = -1,
    RESULT_ACCEPTED = 0,
    RESULT_RUNTIME_ERROR = 4,
};

struct qingdao_options {
    char *url;
    char *token;
    char *ca_file;
    char *proxy;
};

extern const char qingdao_launcher_source[];

/* Requests. */

/* It makes a folder for the launcher, and the cache's, which only the user that compiles can. The
 * server's two users share no group, so both are open to all. */
static json_object *new_compile_step(const char *preparation)
{
    json_object *step = json_new_object();
    char *command = xasprintf("/bin/sh -c '[ -d \"$3\" ] || mkdir -m 777 \"$3\"; "
                              "%s && mkdir -m 733 \"$2\"' {src_path} {exe_path} %s %s",
                              preparation, FOLDER, CACHE_FOLDER);

    json_set_string(step, "src_name", "launcher.c");
    json_set_string(step, "exe_name", "launcher");
    json_set_int(step, "max_cpu_time", BUILD_TIME_MS);
    json_set_int(step, "max_real_time", BUILD_TIME_MS);
    json_set_int(step, "max_memory", NO_LIMIT);
    json_set_string(step, "compile_command", command);
    free(command);
    return step;
}

/* The server makes a folder for the run, and keeps its standard output there under this name. */
static json_object *new_file_mode(void)
{
    json_object *mode = json_new_object();

    json_set_string(mode, "io_mode", "File IO");
    json_set_string(mode, "input", "plan");
    json_set_string(mode, "output", "stdio.txt");
    return mode;
}

/* The body of /judge, without its `test_case`. With no `preparation`, it has no compile step. */
static json_object *new_job(const char *source, const char *preparation, const char *command,
                            int64_t time_ms)
{
    json_object *job = json_new_object(), *language = json_new_object(), *run = json_new_object();

    /* Every rule of the server forbids the launcher to start a process. It brings its own. */
    json_set_string(run, "seccomp_rule", "");
    json_set_string(run, "command", command);
    if (preparation) {
        json_set(language, "compile", new_compile_step(preparation));
    } else {
        json_set_string(run, "exe_name", "launcher.txt");
        json_set(job, "io_mode", new_file_mode());
    }
    json_set(language, "run", run);
    json_set(job, "language_config", language);
    json_set_string(job, "src", source);
    json_set_int(job, "max_cpu_time", time_ms);
    json_set_int(job, "max_memory", NO_LIMIT);
    json_set_bool(job, "output", true);
    return job;
}

static json_object *new_survey(const char *script, bool builds_launcher)
{
    json_object *test = json_new_object(), *tests = json_new_array();
    json_object *job = new_job(builds_launcher ? qingdao_launcher_source : "AAAA",
                               builds_launcher ? COMPILE_LAUNCHER : UNPACK_LAUNCHER,
                               "/bin/sh -s " LAUNCHER_AND_FOLDER, OVERHEAD_MS);
    char *input = xasprintf("%s%s\n", builds_launcher ? CHECK_AND_PRINT_LAUNCHER : "", script);

    json_set_string(test, "input", input);
    json_set_string(test, "output", "");
    json_append(tests, test);
    json_set(job, "test_case", tests);
    free(input);
    return job;
}

/* Enough for right outputs, with a little more white space. */
static int64_t wanted_room(const struct launch *launch)
{
    int64_t expected = 0;

    if (launch->is_out_of_room)
        return ROOM_FULL_BYTES;
    for (size_t i = launch->runs_done; i < launch->runs_end; i++)
        expected = MAX(expected, launch->runs[i].expected_bytes);
    return MIN(WIRE_FULL_BYTES + expected + expected / 4, ROOM_FULL_BYTES);
}

static void write_padding(const struct launch *launch, FILE *body)
{
    int64_t encoded_room = 4 * howmany(wanted_room(launch), 3);
    int64_t file_bytes = MAX(encoded_room, launch->largest_file_bytes + WIRE_STORE_BYTES);

    if (file_bytes > DEFAULT_FILE_BYTES)
        fprintf(body, "%*s", (int)howmany(file_bytes, 2), "");
}

static bool write_request(struct launch *launch, FILE *body)
{
    fputs("{\"test_case\":[{\"input\":\"", body);
    if (!plan_write(launch, body, INT64_MAX))
        return false;
    fputs("\",\"output\":\"", body);
    write_padding(launch, body);

    /* A compile step can be held up until another request of the same worker ends, whose processes
     * inherit its pipes. So there is one only if the cache's folder may have to be made. */
    bool prepares = launch->sends_pieces;
    char *command = xasprintf("%s %d " CACHE_FOLDER,
                              prepares ? LAUNCHER_AND_FOLDER : UNPACKED_LAUNCHER_AND_FOLDER,
                              launch->toolchain.processes);
    json_object *job = new_job(launch->launcher, prepares ? UNPACK_LAUNCHER : NULL, command,
                               launch->longest_ms + OVERHEAD_MS);

    fprintf(body, "\"}],%s", json_print(job) + strlen("{"));
    json_object_put(job);
    free(command);
    return true;
}

static bool check_run_fits(const struct launch_run *run, struct error *error)
{
    if (run->limits.time_ms > LONGEST_TIME_LIMIT_MS)
        return error_set(error, "a time limit of %s is too long for QingdaoU",
                         clock_format_duration(run->limits.time_ms).text);
    if (run->limits.output_bytes > RUN_OUTPUT_BYTES)
        return error_set(error, "QingdaoU cannot carry an output of over %" PRId64 " MiB",
                         RUN_OUTPUT_BYTES / MIB);
    if (run->input_bytes > LARGEST_INPUT_BYTES)
        return error_set(error, "QingdaoU cannot take a test of over %" PRId64 " MiB",
                         LARGEST_INPUT_BYTES / MIB);
    return true;
}

/* Answers. */

static enum outcome read_refusal(const struct endpoint *endpoint, const struct http_answer *answer,
                                 struct error *error)
{
    enum outcome outcome = endpoint_refusal(endpoint, answer, error);

    if (!answer->fault && outcome != OUTCOME_BUSY)
        error_set(error, "%s, which is no answer of a QingdaoU JudgeServer; check `url`",
                  error->text);
    return outcome;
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

/* What an answer carries, which the caller puts. NULL if that is an error or not of this type. */
static json_object *read_data(const struct buffer *body, json_type type, struct error *error)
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

static bool read_ping(const struct endpoint *endpoint, const struct http_answer *answer,
                      struct error *error)
{
    json_object *data = read_data(&answer->body, json_type_object, error);
    bool is_pong = data && (text_equal(json_member_string(data, "action"), "pong") ||
                            error_set(error, "the answer to a ping is no pong; check `url`"));

    (void)endpoint;
    json_object_put(data);
    return is_pong;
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

static enum outcome read_output(const struct buffer *body, struct buffer *output,
                                bool *is_out_of_room, struct error *error)
{
    json_object *tests = read_data(body, json_type_array, error);

    if (!tests)
        return OUTCOME_FAILED;
    json_object *test = json_object_array_get_idx(tests, 0);
    size_t count = json_object_array_length(tests);
    bool ok = count == 1 ? check_test(test, is_out_of_room, error)
                         : error_set(error, "the answer has %zu results for one test", count);

    if (ok)
        buffer_add_text(output, json_member_string(test, "output"));
    json_object_put(tests);
    return ok ? OUTCOME_DONE : OUTCOME_FAILED;
}

/* The adapter. */

static struct judge *qingdao_open(const struct judge_setup *setup)
{
    static const struct launcher_dialect dialect = {
        .ping_path = "/ping",
        .ping_json = "{}",
        .run_path = "/judge",
        .max_inline_bytes = 8 * MIB,
        .max_answer_bytes = ROOM_FULL_BYTES / 3 * 4 + MIB,
        .overhead_ms = QUEUE_MS + OVERHEAD_MS,
        .read_refusal = read_refusal,
        .read_ping = read_ping,
        .new_survey = new_survey,
        .write_request = write_request,
        .read_output = read_output,
        .check_run_fits = check_run_fits,
    };
    const struct qingdao_options *options = setup->options;
    struct endpoint endpoint = {
        .url = xstrdup(options->url),
        .route = {options->ca_file, options->proxy},
        .credentials = xasprintf("X-Judge-Server-Token: %s",
                                 sha256_of(options->token, strlen(options->token)).hex),
        .timeout_ms = QUEUE_MS + OVERHEAD_MS,
        .max_answer_bytes = MIB,
        .hides_bodies = true, /* a refusal is a proxy's, and may repeat the token's header */
    };

    return launcher_judge_open(setup, &dialect, endpoint);
}

/* A JudgeServer takes only POST, and answers nothing without its token but a refusal. */
static bool refuses_token(const struct http_answer *answer, json_object *envelope,
                          struct recognition *recognition)
{
    (void)recognition;
    return answer->status == 200 &&
           text_equal(json_member_string(envelope, "err"), "TokenVerificationFailed");
}

static const struct recogniser qingdao_recogniser = {
    .questions = {{"/ping", .json = "{}", .read = refuses_token}},
    .keys_to_fill = {{"token", .what = "the JudgeServer's TOKEN"}},
};

static enum adapter_kind qingdao_kind(const void *options)
{
    (void)options;
    return ADAPTER_EXECUTOR;
}

#define OPTION(member) .offset = offsetof(struct qingdao_options, member)

static const struct setting settings[] = {
    {"url", SETTING_URL, .required = true, OPTION(url)},
    {"token", SETTING_SECRET, .required = true, OPTION(token)},
    {"ca_file", SETTING_FILE, OPTION(ca_file)},
    {"proxy", SETTING_TEXT, OPTION(proxy)},
    {0},
};

const struct adapter qingdao_adapter = {.name = "qingdao",
                                        .settings = settings,
                                        .options_size = sizeof(struct qingdao_options),
                                        .kind = qingdao_kind,
                                        .open = qingdao_open,
                                        .recogniser = &qingdao_recogniser};
