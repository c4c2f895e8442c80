/* The Jobe adapter. Jobe's own outcome is no verdict: it ignores exit codes, calls any standard
 * error a crash and measures nothing. So Jobe only ever runs our launcher (launcher/main.c), and
 * this file tells shared/launcher_driver.c how to ask for that.
 *
 * A request is a POST to /runs in the language `c`. Its source is the launcher in base64, which its
 * run arguments unpack and start. Its input is the plan, and large files come from Jobe's cache.
 *
 * Outcome 21 means that Jobe is busy. Any other outcome but success is a failure of the judge, and
 * a time limit that does not fit in one request makes it unfit. */
#include <inttypes.h>
#include <string.h>

#include "adapters/jobe/file_cache.h"
#include "adapters/recogniser.h"
#include "adapters/shared/plan_writer.h"
#include "protocol/base/text.h"

/* The most processor time that a stock Jobe grants a request. It allows twice that on the clock. */
#define JOBE_CPU_SECONDS 120
#define JOBE_WALL_MS (2 * JOBE_CPU_SECONDS * SECOND_MS)

/* A run that starts last must still be over, and reported, when Jobe ends the request. */
#define MAX_RUN_WALL_MS (JOBE_WALL_MS - WIRE_LAST_START_MS - 5 * SECOND_MS)

/* For all but the run itself: Jobe's wait for a free slot, the transfer, and its cleaning up. */
#define OVERHEAD_MS MINUTE_MS

/* In Jobe's megabytes, of 1,024,000 bytes. */
#define STREAM_MEGABYTES 40
#define FILE_MEGABYTES 1100

/* Jobe's cache never forgets, so a file that no other job will want goes along in the request while
 * there is room. */
#define INLINE_ROOM_BYTES WIRE_PIECE_BYTES

#define EXCERPT_BYTES 600

#define LAUNCHER_FLAGS "-std=gnu11 -D_GNU_SOURCE -O2 -s -w"

/* With these gcc compiles nothing, so the command that Jobe's shell line starts with is not found,
 * and the line goes on with ours. */
#define NO_COMPILATION "--version"
#define AFTER_NO_PROGRAM "2>/dev/null; "

/* `exec` leaves no shell behind, through which a solution could reach the launcher's streams. */
#define START_LAUNCHER "base64 -d prog.c >launcher && chmod 700 launcher && exec ./launcher"

enum jobe_outcome {
    JOBE_COMPILER_SPOKE = 11,
    JOBE_WROTE_TO_STDERR = 12,
    JOBE_TIME_LIMIT = 13,
    JOBE_SUCCESS = 15,
    JOBE_OVERLOADED = 21,
};

struct jobe_options {
    char *url;
    char *api_key;
    char *ca_file;
    char *proxy;
};

extern const char jobe_launcher_source[];

/* Languages. */

static const struct {
    const char *name, *tool;
} jobe_languages[] = {{"c", "gcc"},           {"cpp", "g++"},        {"java", "javac"},
                      {"nodejs", "node"},     {"php", "php"},        {"pascal", "fpc"},
                      {"python2", "python2"}, {"python3", "python3"}};

static const char *tool_of(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(jobe_languages); i++)
        if (text_equal(name, jobe_languages[i].name))
            return jobe_languages[i].tool;
    return NULL;
}

static bool is_same_standard(const struct language *a, const struct language *b)
{
    for (size_t i = 0; i < COUNT_OF(a->flags); i++)
        if (!text_equal(a->flags[i], b->flags[i]))
            return false;
    return a->family == b->family;
}

/* For an official language, a `judge_id` picks the tool that Jobe has under that name, so
 * `cpp17-clang: cpp` is C++17 with g++. */
static const struct language *choose_language(const struct backend_language *wanted)
{
    const struct language *language = wanted->language;

    if (!language || language->unofficial || !wanted->judge_id)
        return language;
    for (size_t i = 0; i < official_language_count; i++) {
        const struct language *other = &official_languages[i];

        if (is_same_standard(language, other) && text_equal(other->tool, tool_of(wanted->judge_id)))
            return other;
    }
    return NULL;
}

/* Jobe lists its languages to anyone, as pairs of a name and a version. It caches that list, so it
 * does not show what is there now. */
static bool lists_tool(json_object *pairs, const char *tool)
{
    for (size_t i = 0; tool && i < json_object_array_length(pairs); i++) {
        json_object *pair = json_object_array_get_idx(pairs, i);

        if (json_object_is_type(pair, json_type_array) && json_object_array_length(pair) == 2 &&
            text_equal(tool_of(json_object_get_string(json_object_array_get_idx(pair, 0))), tool))
            return true;
    }
    return false;
}

/* Requests. */

static json_object *list_of(const char *text)
{
    json_object *list = json_new_array();

    json_append(list, json_new_string(text));
    return list;
}

/* No text from outside may go into either list of arguments, which Jobe joins into shell lines. */
static json_object *new_run_spec(const char *source, const char *compile_arguments,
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

static json_object *new_survey(const char *script, bool builds_launcher)
{
    json_object *body = json_new_object();
    char *line = xasprintf("%s%s",
                           builds_launcher ? "--describe; echo launcher $(base64 -w 0 prog.c.exe); "
                                           : AFTER_NO_PROGRAM,
                           script);

    json_set(body, "run_spec",
             builds_launcher
                 ? new_run_spec(jobe_launcher_source, LAUNCHER_FLAGS, line, RUN_PROCESSES)
                 : new_run_spec("/* unused */", NO_COMPILATION, line, RUN_PROCESSES));
    free(line);
    return body;
}

static json_object *new_file_list(const struct launch *launch)
{
    json_object *list = json_new_array();

    for (size_t i = 0; i < launch->piece_count; i++) {
        json_object *pair = json_new_array();
        char *name = xasprintf(WIRE_PIECE_NAME, i);

        json_append(pair, json_new_string(launch->pieces[i].id));
        json_append(pair, json_new_string(name));
        json_append(list, pair);
        free(name);
    }
    return list;
}

static bool write_request(struct launch *launch, FILE *body)
{
    fputs("{\"run_spec\":{\"input\":\"", body);
    if (!plan_write(launch, body, INLINE_ROOM_BYTES))
        return false;

    json_object *rest = new_run_spec(launch->launcher, NO_COMPILATION,
                                     AFTER_NO_PROGRAM START_LAUNCHER, launch->toolchain.processes);
    json_set(rest, "file_list", new_file_list(launch));
    fprintf(body, "\",%s}", json_print(rest) + strlen("{"));
    json_object_put(rest);
    return true;
}

static bool check_run_fits(const struct launch_run *run, struct error *error)
{
    int64_t time_ms = run->limits.time_ms;

    return (time_ms <= MAX_RUN_WALL_MS && run_wall_limit_ms(time_ms) <= MAX_RUN_WALL_MS) ||
           error_set(error,
                     "a time limit of %s is too long for Jobe, which ends a request after %s",
                     clock_format_duration(time_ms).text, clock_format_duration(JOBE_WALL_MS).text);
}

/* Answers. */

static enum outcome read_refusal(const struct endpoint *endpoint, const struct http_answer *answer,
                                 struct error *error)
{
    enum outcome outcome = endpoint_refusal(endpoint, answer, error);

    if (!http_answered(answer, 400) || !http_mentions(answer, "cputime exceeds"))
        return outcome;
    error_set(error, "%s; set Jobe's cputime_upper_limit_secs to %d", error->text,
              JOBE_CPU_SECONDS);
    return OUTCOME_UNFIT;
}

static bool read_ping(const struct endpoint *endpoint, const struct http_answer *answer,
                      struct error *error)
{
    json_object *pairs = json_parse(buffer_text(&answer->body), answer->body.length, error);
    bool is_list = json_object_is_type(pairs, json_type_array);
    bool has_c = is_list && lists_tool(pairs, tool_of("c"));

    if (!is_list)
        endpoint_refusal(endpoint, answer, error);
    else if (!has_c)
        error_set(error, "Jobe does not list the language c, which the launcher is written in");
    json_object_put(pairs);
    return has_c;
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

static enum outcome read_output(const struct buffer *body, struct buffer *output,
                                bool *is_out_of_room, struct error *error)
{
    json_object *result = json_parse(buffer_text(body), body->length, error);

    *is_out_of_room = false;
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

/* The adapter. */

static struct judge *jobe_open(const struct judge_setup *setup)
{
    static const struct launcher_dialect dialect = {
        .ping_path = "/languages",
        .run_path = "/runs",
        .max_answer_bytes = (WIRE_FULL_BYTES + WIRE_WINDOW_BYTES) / 3 * 4 + 2 * MIB,
        .overhead_ms = OVERHEAD_MS,
        .enciphers_reports = true,
        .read_refusal = read_refusal,
        .read_ping = read_ping,
        .new_survey = new_survey,
        .write_request = write_request,
        .read_output = read_output,
        .check_run_fits = check_run_fits,
        .choose_language = choose_language,
        .upload_pieces = jobe_upload_pieces,
    };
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
    const struct jobe_options *options = setup->options;
    struct endpoint endpoint = {
        .url = xstrdup(options->url),
        .route = {options->ca_file, options->proxy},
        .credentials = options->api_key ? xasprintf("X-API-KEY: %s", options->api_key) : NULL,
        .timeout_ms = OVERHEAD_MS,
        .max_answer_bytes = MIB,
        .secrets = {{options->api_key}},
        .remedies = remedies,
    };

    return launcher_judge_open(setup, &dialect, endpoint);
}

static bool lists_language(json_object *pairs, const struct language *language)
{
    return lists_tool(pairs, language->tool);
}

static bool read_languages(const struct http_answer *answer, json_object *pairs,
                           struct recognition *recognition)
{
    if (answer->status != 200 || !json_object_is_type(pairs, json_type_array))
        return false;
    recognition_add_languages(recognition, pairs, lists_language);
    buffer_add_text(&recognition->make, json_print(pairs));
    return recognition->languages.count > 0;
}

static const struct recogniser jobe_recogniser = {
    .homes = {"/jobe/index.php/restapi", "/index.php/restapi"},
    .questions = {{"/languages", .read = read_languages}},
    .keys_to_fill = {{"api_key", .what = "Jobe's API key"}},
};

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

const struct adapter jobe_adapter = {.name = "jobe",
                                     .settings = settings,
                                     .options_size = sizeof(struct jobe_options),
                                     .kind = jobe_kind,
                                     .open = jobe_open,
                                     .recogniser = &jobe_recogniser};
