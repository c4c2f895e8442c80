/* The judge's own problems, from the `list` command. */
#include <string.h>
#include <strings.h>

#include "adapters/command/answer.h"
#include "adapters/command/exchange.h"
#include "adapters/shared/judge_call.h"
#include "protocol/base/file.h"
#include "protocol/base/text.h"

static bool read_problem(json_object *given, struct catalog_entry *entry, json_object *statements,
                         struct error *error)
{
    char *statement = NULL;

    if (!answer_require(given, "id", error) || !answer_id(given, "id", &entry->id, error) ||
        !answer_text(given, "name", KIB, &entry->name, error) ||
        !answer_amount(given, "timeMs", ANSWER_MAX_TIME_MS, &entry->time_ms, error) ||
        !answer_amount(given, "memoryBytes", ANSWER_MAX_MEMORY_BYTES, &entry->memory_bytes, error))
        return false;
    if (json_has(statements, entry->id))
        return error_set(error, "problem \"%s\" is there twice", entry->id);
    if (!answer_text(given, "statement", STATEMENT_MAX_BYTES, &statement, error))
        return false;
    json_set_string(statements, entry->id, statement ? statement : "");
    free(statement);
    return true;
}

static enum outcome take_problems(const struct question *question, json_object *answer,
                                  struct error *error)
{
    json_object *problems = json_member(answer, "problems", json_type_array);
    struct command_backend *script = question->script;

    json_object_put(script->statements);
    script->statements = json_new_object();
    if (!problems) {
        error_write(error, "\"problems\" is not an array");
        return OUTCOME_FAILED;
    }
    for (size_t i = 0; i < json_object_array_length(problems); i++) {
        if (!read_problem(json_object_array_get_idx(problems, i), catalog_add(question->subject),
                          script->statements, error)) {
            error_write_prefix(error, "item %zu of \"problems\"", i + 1);
            return OUTCOME_FAILED;
        }
    }
    return OUTCOME_DONE;
}

struct call *command_list_problems(struct judge *judge, struct catalog *catalog, outcome_fn *done,
                                   void *context)
{
    struct command_backend *script = (struct command_backend *)judge;
    struct question question = {
        .script = script,
        .argv = script->list,
        .document = json_new_object(),
        .timeout_ms = LOOKUP_TIMEOUT_MS,
        .take_answer = take_problems,
        .subject = catalog,
    };

    json_set_bool(question.document, "list", true);
    return exchange_start(&question, done, context);
}

static enum statement_format format_of_file(const char *path)
{
    static const struct {
        const char *extension;
        enum statement_format format;
    } formats[] = {{".pdf", STATEMENT_PDF},
                   {".html", STATEMENT_HTML},
                   {".htm", STATEMENT_HTML},
                   {".md", STATEMENT_MARKDOWN},
                   {".txt", STATEMENT_MARKDOWN}};
    const char *extension = strrchr(path, '.');

    for (size_t i = 0; extension && i < COUNT_OF(formats); i++)
        if (strcasecmp(extension, formats[i].extension) == 0)
            return formats[i].format;
    return STATEMENT_NONE;
}

static bool is_utf8(const struct buffer *bytes)
{
    char *clean = text_clean(buffer_text(bytes), bytes->length, SIZE_MAX);
    bool is_same = strlen(clean) == bytes->length && text_equal(clean, buffer_text(bytes));

    free(clean);
    return is_same;
}

static bool copy_statement(const char *path, struct statement *statement, struct error *error)
{
    struct buffer bytes = {0};

    statement->format = format_of_file(path);
    if (statement->format == STATEMENT_NONE)
        return error_set(error, "%s does not end in .pdf, .html, .md or .txt", path);

    bool ok = file_read(path, STATEMENT_MAX_BYTES, &bytes, error) &&
              (statement->format != STATEMENT_MARKDOWN || is_utf8(&bytes) ||
               error_set(error, "%s is not UTF-8; convert it, or give its text", path));
    size_t skipped =
        text_bom_length(bytes.data, bytes.length) * (statement->format == STATEMENT_MARKDOWN);

    ok = ok &&
         file_write(statement->path, buffer_text(&bytes) + skipped, bytes.length - skipped, error);
    buffer_clear(&bytes);
    return ok;
}

static bool write_statement(const char *given, struct statement *statement, struct error *error)
{
    if (text_is_blank(given))
        return true;
    if (*given == '/' && !strchr(given, '\n'))
        return copy_statement(given, statement, error);
    statement->format = STATEMENT_MARKDOWN;
    return file_write(statement->path, given, strlen(given), error);
}

/* It blocks, which only `export` can afford. */
struct call *command_fetch_statement(struct judge *judge, struct statement *statement,
                                     outcome_fn *done, void *context)
{
    struct command_backend *script = (struct command_backend *)judge;
    const char *given = json_member_string(script->statements, statement->problem);
    struct error error = {0};
    bool ok = write_statement(given, statement, &error);

    return judge_call_ended(script->loop, ok ? OUTCOME_DONE : OUTCOME_FAILED, error.text, done,
                            context);
}
