/* The `command` adapter: a judge that is a program, started once for each call.
 * docs/judges/command.md describes what it is told and what it answers. */
#pragma once

#include "adapters/adapter.h"

struct command_backend {
    struct judge judge;
    struct judge_calls calls;
    struct loop *loop;
    const char *name;
    const char *work_folder;
    const struct string_list *command;
    const struct string_list *probe;
    const struct string_list *poll;
    const struct string_list *list;
    const struct string_list *env;  /* as configured; the values may be secrets */
    struct string_list environment; /* all that a process gets */
    json_object *statements;        /* by a problem's id, as of the latest list; may be NULL */
};

struct call *command_probe(struct judge *judge, outcome_fn *done, void *context);
struct call *command_execute(struct judge *judge, struct execution *execution, outcome_fn *done,
                             void *context);
struct call *command_submit(struct judge *judge, struct ticket *ticket, outcome_fn *done,
                            void *context);
struct call *command_prepare(struct judge *judge, struct ticket *ticket, outcome_fn *done,
                             void *context);
struct call *command_find(struct judge *judge, struct ticket *ticket, outcome_fn *done,
                          void *context);
struct call *command_poll(struct judge *judge, struct ticket *const *tickets, size_t count,
                          bool *unfinished, outcome_fn *done, void *context);
struct call *command_list_problems(struct judge *judge, struct catalog *catalog, outcome_fn *done,
                                   void *context);
struct call *command_fetch_statement(struct judge *judge, struct statement *statement,
                                     outcome_fn *done, void *context);
