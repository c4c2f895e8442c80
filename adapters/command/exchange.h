/* One start of the judge: a question on its standard input, an answer on its standard output, and
 * the outcome that follows from how it ended. */
#pragma once

#include "adapters/command/command.h"

/* Takes what it needs from the answer, which is an object, or says what is wrong with it. */
typedef bool answer_fn(void *subject, json_object *answer, struct error *error);

struct question {
    json_object *document; /* taken over; "source" is added to it */
    const char *source_path;
    const char *source_name; /* what the judge wants the source called; NULL if it does not mind */
    const struct program *interactor; /* may be NULL; its "source" is added to "interactor" */
    const char *folder;

    /* An executor's. */
    answer_fn *take_answer;
    void *subject;

    /* A grader's. `read_result` runs on a worker, and its subject is an empty `struct result`,
     * which then grades the ticket. */
    answer_fn *read_result;
    struct ticket *ticket;
};

struct call *exchange_start(const struct command_backend *script, const struct question *question,
                            outcome_fn *done, void *context);
