/* `kind: grader`. Without `poll` the judge stores nothing, and one call takes a ticket to its
 * verdict. With it, the judge may answer with a ticket of its own, which is then polled. Such a
 * judge is searched by offering it the job again, since only the script knows where to look. */
#include "adapters/command/exchange.h"
#include "adapters/command/request.h"
#include "adapters/command/score.h"
#include "adapters/shared/judge_call.h"
#include "protocol/base/text.h"

static enum outcome take_result(struct command_backend *script, struct ticket *ticket,
                                struct grade *grade, struct error *error)
{
    result_clear(&ticket->result);
    if (grade->kind == GRADE_VERDICT) {
        script->judge.scoring = SCORING_OWN;
        ticket->result = grade->result;
        grade->result = (struct result){0};
    } else if (ticket->read.refusal) {
        error_write(error, "its tests cannot be scored: %s", ticket->read.refusal);
        return OUTCOME_UNFIT;
    } else if (!command_score(grade, &ticket->read, &ticket->result, error)) {
        return OUTCOME_FAILED;
    } else if (script->judge.scoring == SCORING_UNKNOWN) {
        script->judge.scoring = SCORING_BY_GATEWAY;
    }
    ticket->state = TICKET_GRADED;
    return OUTCOME_DONE;
}

static enum outcome take_grade(struct command_backend *script, struct ticket *ticket,
                               struct grade *grade, struct error *error)
{
    switch (grade->kind) {
    case GRADE_REFUSED:
    case GRADE_BAD:
        error_write(error, "%s", grade->text);
        return grade->kind == GRADE_REFUSED ? OUTCOME_UNFIT : OUTCOME_FAILED;
    case GRADE_TICKET:
        if (!script->poll->count) {
            error_write(error, "it has a \"ticket\", but the backend has no `poll` command");
            return OUTCOME_FAILED;
        }
        json_set_string(ticket->notes, "ticket", grade->text);
        ticket->state = TICKET_PENDING;
        return OUTCOME_DONE;
    default:
        return take_result(script, ticket, grade, error);
    }
}

/* Outside a submit, being unfit is the ticket's news and not the call's. */
static enum outcome note_refusal(struct ticket *ticket, enum outcome outcome, const char *why)
{
    if (outcome != OUTCOME_UNFIT)
        return outcome;
    ticket->state = TICKET_NEW;
    text_replace(&ticket->refusal, why);
    return OUTCOME_DONE;
}

static enum outcome take_submitted(const struct question *question, struct grades *grades,
                                   struct error *error)
{
    return take_grade(question->script, question->subject, grades->items, error);
}

static enum outcome take_found(const struct question *question, struct grades *grades,
                               struct error *error)
{
    return note_refusal(question->subject, take_submitted(question, grades, error), error->text);
}

static struct question question_about(struct judge *judge, struct ticket *ticket)
{
    struct command_backend *script = (struct command_backend *)judge;

    return (struct question){
        .script = script,
        .argv = script->command,
        .document = command_describe_ticket(ticket),
        .source_path = ticket->submission->source_path,
        .source_name = ticket->language ? ticket->language->file_name : NULL,
        .folder = ticket->folder,
        .read_grades = grades_read_job,
        .take_grades = take_submitted,
        .subject = ticket,
    };
}

struct call *command_submit(struct judge *judge, struct ticket *ticket, outcome_fn *done,
                            void *context)
{
    struct question question = question_about(judge, ticket);

    return exchange_start(&question, done, context);
}

/* The job's id is all that the script needs to find it. */
struct call *command_prepare(struct judge *judge, struct ticket *ticket, outcome_fn *done,
                             void *context)
{
    (void)ticket;
    return judge_call_ended(((struct command_backend *)judge)->loop, OUTCOME_DONE, "", done,
                            context);
}

struct call *command_find(struct judge *judge, struct ticket *ticket, outcome_fn *done,
                          void *context)
{
    struct question question = question_about(judge, ticket);

    json_set_bool(question.document, "again", true);
    question.take_grades = take_found;
    return exchange_start(&question, done, context);
}

/* A bad answer about one ticket must not hold up the others. */
static void take_polled_grade(struct command_backend *script, struct ticket *ticket,
                              struct grade *grade)
{
    struct error error;

    if (note_refusal(ticket, take_grade(script, ticket, grade, &error), error.text) == OUTCOME_DONE)
        return;
    result_fail(&ticket->result, "bad answer from the poll of %s about ticket %s: %s", script->name,
                grade->of_ticket, error.text);
    ticket->state = TICKET_GRADED;
}

static enum outcome take_polled(const struct question *question, struct grades *grades,
                                struct error *error)
{
    json_object *places = json_new_object();

    (void)error;
    for (size_t i = 0; i < grades->count; i++)
        json_set_int(places, grades->items[i].of_ticket, (int64_t)i);
    for (size_t i = 0; i < question->ticket_count; i++) {
        const char *id = json_member_string(question->tickets[i]->notes, "ticket");
        int64_t place;

        /* A grade can be taken only once, so a second job with that ticket waits for a poll. */
        if (id && json_member_int(places, id, &place)) {
            json_object_object_del(places, id);
            take_polled_grade(question->script, question->tickets[i], &grades->items[place]);
        }
    }
    json_object_put(places);
    return OUTCOME_DONE;
}

struct call *command_poll(struct judge *judge, struct ticket *const *tickets, size_t count,
                          bool *unfinished, outcome_fn *done, void *context)
{
    struct command_backend *script = (struct command_backend *)judge;
    json_object *ids = json_new_array();
    struct question question = {
        .script = script,
        .argv = script->poll,
        .document = json_new_object(),
        .timeout_ms = LOOKUP_TIMEOUT_MS,
        .read_grades = grades_read_poll,
        .take_grades = take_polled,
        .tickets = tickets,
        .ticket_count = count,
    };

    *unfinished = false;
    for (size_t i = 0; i < count; i++)
        json_append(ids, json_object_get(json_object_object_get(tickets[i]->notes, "ticket")));
    json_set(question.document, "tickets", ids);
    return exchange_start(&question, done, context);
}
