/* One start of the judge: a question on its standard input, an answer on its standard output, and
 * the outcome that follows from how it ended. */
#pragma once

#include "adapters/command/command.h"
#include "adapters/command/grade.h"

/* For a command that judges nothing. */
#define LOOKUP_TIMEOUT_MS MINUTE_MS

struct question {
    struct command_backend *script;
    const struct string_list *argv;
    json_object *document;   /* taken over */
    const char *source_path; /* is added to it as "source"; may be NULL */
    const char *source_name; /* what the judge wants the source called; NULL if it does not mind */
    const struct program *interactor; /* may be NULL; its "source" is added to "interactor" */
    const char *folder;               /* NULL for one that is made and removed here */
    int64_t timeout_ms;               /* 0 leaves that to the caller */

    /* Takes what it needs from the answer, which is an object. OUTCOME_FAILED says that the answer
     * is bad. With neither this nor `read_grades`, the exit status says it all. */
    enum outcome (*take_answer)(const struct question *question, json_object *answer,
                                struct error *error);

    /* The same in two steps, of which the first may run on a worker. */
    bool (*read_grades)(struct grades *grades, json_object *answer, struct error *error);
    enum outcome (*take_grades)(const struct question *question, struct grades *grades,
                                struct error *error);

    /* For those functions. */
    void *subject;
    struct ticket *const *tickets;
    size_t ticket_count;
};

struct call *exchange_start(const struct question *question, outcome_fn *done, void *context);
