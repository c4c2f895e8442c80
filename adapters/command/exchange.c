#include "adapters/command/exchange.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sysexits.h>
#include <unistd.h>

#include "adapters/shared/judge_call.h"
#include "protocol/base/child.h"
#include "protocol/base/file.h"
#include "protocol/base/log.h"
#include "protocol/base/scratch.h"
#include "protocol/base/text.h"
#include "protocol/base/worker.h"

#define MAX_ANSWER_BYTES (16 * MIB)
#define MAX_SOURCE_BYTES (8 * MIB) /* the Server's limit */
#define QUOTED_COMPLAINT_BYTES 500 /* leaves room in a `struct error` for the callers' context */
#define SHORTEST_SECRET 8          /* shorter values, such as "1", turn up in any text */

struct command_exchange {
    struct judge_call base;
    const struct command_backend *script;
    const char *program;
    struct question question;
    char *own_folder;
    struct timer *timeout; /* may be NULL */
    char *complaints;      /* standard error, fit to be shown */
    struct error why;
};

static void exchange_clear(void *context)
{
    struct command_exchange *exchange = context;

    if (exchange->own_folder)
        worker_remove_tree(exchange->base.loop, exchange->own_folder);
    free(exchange->own_folder);
    timer_free(exchange->timeout);
    free(exchange->complaints);
}

/* Writes ${NAME} wherever the text has the value of `variable`, which is NAME=value. */
static void hide_value(char **text, const char *variable)
{
    size_t name_length = strcspn(variable, "=");
    const char *value = variable + name_length + 1;
    const char *rest = *text;
    struct buffer hidden = {0};

    if (strlen(value) < SHORTEST_SECRET)
        return;
    for (const char *found; (found = strstr(rest, value)); rest = found + strlen(value))
        buffer_printf(&hidden, "%.*s${%.*s}", (int)(found - rest), rest, (int)name_length,
                      variable);
    buffer_add_text(&hidden, rest);
    free(*text);
    *text = buffer_take(&hidden);
}

/* Only the end of standard error is kept, and that may begin inside a secret. */
static size_t cut_secret_length(const struct string_list *env, const struct buffer *bytes)
{
    size_t longest = 0;

    for (size_t i = 0; bytes->length == CHILD_COMPLAINT_BYTES && i < env->count; i++) {
        const char *rest = strchr(env->items[i], '=') + 1;

        while (strncmp(bytes->data, rest, strlen(rest)) != 0)
            rest++;
        longest = MAX(longest, strlen(rest));
    }
    return longest;
}

/* Standard error, fit to be shown. */
static char *read_complaints(const struct command_backend *script, const struct buffer *bytes)
{
    size_t skipped = cut_secret_length(script->env, bytes);
    char *text = text_clean(buffer_text(bytes) + skipped, bytes->length - skipped, SIZE_MAX);

    for (size_t i = 0; i < script->env->count; i++)
        hide_value(&text, script->env->items[i]);
    for (size_t end = strlen(text); end > 0 && text_is_blank(text + end - 1); end--)
        text[end - 1] = '\0';
    return text;
}

/* The last words are those that say why a program gave up. */
static void quote_complaints(struct error *why, const char *complaints)
{
    size_t length = strlen(complaints);
    size_t start = length > QUOTED_COMPLAINT_BYTES ? length - QUOTED_COMPLAINT_BYTES : 0;

    while ((complaints[start] & 0xC0) == 0x80) /* inside a character */
        start++;
    error_write(why, "%s; standard error: %s%s", why->text, start ? "…" : "", complaints + start);
}

static void end_exchange(struct command_exchange *exchange, enum outcome outcome)
{
    if (*exchange->complaints && outcome == OUTCOME_DONE)
        log_info("backend %s: standard error: %s", exchange->script->name, exchange->complaints);
    else if (*exchange->complaints)
        quote_complaints(&exchange->why, exchange->complaints);
    judge_call_end(&exchange->base, outcome, exchange->why.text);
}

/* An answer on its way through a worker. */
struct command_answer {
    struct buffer bytes;
    bool (*read_grades)(struct grades *grades, json_object *answer, struct error *error);
    json_object *document; /* stays only without `read_grades` */
    struct grades grades;
    bool is_good;
    struct error error;
};

static void parse_answer(void *payload)
{
    struct command_answer *answer = payload;
    struct error *error = &answer->error;

    answer->document = json_parse(buffer_text(&answer->bytes), answer->bytes.length, error);
    buffer_clear(&answer->bytes);
    answer->is_good =
        answer->document && (json_object_is_type(answer->document, json_type_object) ||
                             error_set(error, "it is not a JSON object"));
    if (answer->is_good && answer->read_grades) {
        answer->is_good = answer->read_grades(&answer->grades, answer->document, error);
        json_object_put(answer->document);
        answer->document = NULL;
    }
}

static void release_answer(void *payload)
{
    struct command_answer *answer = payload;

    buffer_clear(&answer->bytes);
    json_object_put(answer->document);
    grades_clear(&answer->grades);
    free(answer);
}

static void on_answer_parsed(void *context, void *payload)
{
    struct command_exchange *exchange = context;
    struct command_answer *answer = payload;
    const struct question *question = &exchange->question;
    enum outcome outcome = OUTCOME_FAILED;

    exchange->base.step = NULL;
    if (answer->is_good && question->take_grades)
        outcome = question->take_grades(question, &answer->grades, &answer->error);
    else if (answer->is_good)
        outcome = question->take_answer(question, answer->document, &answer->error);
    exchange->why = answer->error;
    if (outcome == OUTCOME_FAILED)
        error_write_prefix(&exchange->why, "bad answer from %s", exchange->program);
    end_exchange(exchange, outcome);
}

/* Takes `output` over. */
static void read_answer(struct command_exchange *exchange, struct buffer *output)
{
    static const struct work_type large = {parse_answer, release_answer};
    struct command_answer *answer = xcalloc(1, sizeof *answer);

    answer->bytes = *output;
    answer->read_grades = exchange->question.read_grades;
    *output = (struct buffer){0};
    if (json_is_small(answer->bytes.data, answer->bytes.length)) {
        parse_answer(answer);
        on_answer_parsed(exchange, answer);
        release_answer(answer);
    } else {
        exchange->base.step =
            worker_run_alone(exchange->script->loop, &large, answer, on_answer_parsed, exchange);
    }
}

/* The judge works on our disk. If that is full, it may have taken a cut-off output for a wrong one,
 * or a compiler's failure for the source's. The file is a new one, since a solution could have left
 * a link under any name that it knows. */
static bool check_room(const char *folder, struct error *error)
{
    static const char block[4 * KIB];
    char *path = xasprintf("%s/.room-XXXXXX", folder);
    int fd = mkostemp(path, O_CLOEXEC);
    bool ok = fd >= 0 ? file_write_all(fd, block, sizeof block) : errno == ENOENT;

    if (!ok)
        error_write_errno(error, "cannot write in %s", folder);
    if (fd >= 0)
        close(fd);
    free(path);
    return ok;
}

static bool expects_answer(const struct command_exchange *exchange)
{
    return exchange->question.take_answer || exchange->question.read_grades;
}

static enum outcome outcome_of_exit(struct command_exchange *exchange,
                                    const struct child_result *result)
{
    struct error *why = &exchange->why;

    if (!result->finished) {
        *why = result->error;
    } else if (expects_answer(exchange) && !check_room(exchange->question.folder, why)) {
        error_prefix(why, "%s had no room to work in", exchange->program);
    } else if (result->signal) {
        error_write(why, "%s was killed by signal %d (%s)", exchange->program, result->signal,
                    strsignal(result->signal));
    } else if (result->exit_code == EX_TEMPFAIL) {
        error_write(why, "%s is busy", exchange->program);
        return OUTCOME_BUSY;
    } else if (result->exit_code) {
        error_write(why, "%s exited with status %d", exchange->program, result->exit_code);
    } else {
        return OUTCOME_DONE;
    }
    return OUTCOME_FAILED;
}

static void on_child_ended(void *context, struct child_result *result)
{
    struct command_exchange *exchange = context;
    enum outcome outcome = outcome_of_exit(exchange, result);

    exchange->base.step = NULL;
    exchange->complaints = read_complaints(exchange->script, &result->complaints);
    if (outcome == OUTCOME_DONE && expects_answer(exchange))
        read_answer(exchange, &result->output);
    else
        end_exchange(exchange, outcome);
}

static void on_start_failed(void *context)
{
    struct command_exchange *exchange = context;

    judge_call_end(&exchange->base, OUTCOME_FAILED, exchange->why.text);
}

static void on_timed_out(void *context)
{
    struct command_exchange *exchange = context;

    call_cancel(&exchange->base.step);
    error_write(&exchange->why, "%s gave no answer within %s", exchange->program,
                clock_format_duration(exchange->question.timeout_ms).text);
    judge_call_end(&exchange->base, OUTCOME_FAILED, exchange->why.text);
}

static void start_child(struct command_exchange *exchange)
{
    static char *const no_variables[] = {NULL};
    const struct question *question = &exchange->question;
    const struct command_backend *script = exchange->script;
    struct child_command command = {
        .argv = question->argv->items,
        .environment = script->environment.count ? script->environment.items : no_variables,
        .folder = question->folder,
    };
    /* A shell's `read` fails without the line end. */
    char *line = xasprintf("%s\n", json_print(question->document));

    exchange->base.step =
        child_run(script->loop, &command, line, MAX_ANSWER_BYTES, on_child_ended, exchange);
    free(line);
}

static bool add_source(json_object *program, const char *path, const char *name, const char *folder,
                       struct error *error)
{
    if (!name) {
        json_set_string(program, "source", path);
        return access(path, R_OK) == 0 || error_errno(error, "cannot open %s", path);
    }

    struct buffer source = {0};
    char *copy = xasprintf("%s/%s", folder, name);
    bool ok = file_make_folders(folder, error) &&
              file_read(path, MAX_SOURCE_BYTES, &source, error) &&
              file_write(copy, source.data, source.length, error);

    json_set_string(program, "source", copy);
    buffer_clear(&source);
    free(copy);
    return ok;
}

/* A copy gets a folder of its own, since the solution's may have the same name. */
static bool add_interactor_source(const struct question *question, struct error *error)
{
    const struct program *interactor = question->interactor;
    char *folder = xasprintf("%s/interactor", question->folder);
    bool ok = add_source(json_object_object_get(question->document, "interactor"),
                         interactor->source_path, interactor->on_backend->file_name, folder, error);

    free(folder);
    return ok;
}

static bool add_sources(const struct question *question, struct error *error)
{
    return scratch_move_to_disk(question->folder, error) &&
           scratch_move_to_disk(question->source_path, error) &&
           (!question->source_path || add_source(question->document, question->source_path,
                                                 question->source_name, question->folder, error)) &&
           (!question->interactor || add_interactor_source(question, error));
}

struct call *exchange_start(const struct question *question, outcome_fn *done, void *context)
{
    const struct command_backend *script = question->script;
    struct command_exchange *exchange =
        judge_call_new(sizeof *exchange, NULL, script->loop, done, context);

    exchange->base.clear = exchange_clear;
    exchange->script = script;
    exchange->program = basename(question->argv->items[0]);
    exchange->question = *question;
    if (!question->folder)
        exchange->question.folder = exchange->own_folder =
            file_make_work_folder(script->work_folder, "call", &exchange->why);
    if (question->timeout_ms) {
        exchange->timeout = timer_new(script->loop, on_timed_out, exchange);
        timer_set(exchange->timeout, question->timeout_ms);
    }
    if (exchange->question.folder && add_sources(&exchange->question, &exchange->why))
        start_child(exchange);
    else
        judge_call_begin(&exchange->base, on_start_failed);
    json_object_put(question->document);
    return &exchange->base.call;
}

struct call *command_probe(struct judge *judge, outcome_fn *done, void *context)
{
    struct command_backend *script = (struct command_backend *)judge;
    struct question question = {
        .script = script, .argv = script->probe, .document = json_new_object()};

    return exchange_start(&question, done, context);
}
