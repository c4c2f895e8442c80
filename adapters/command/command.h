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
    const struct string_list *env;  /* as configured; the values may be secrets */
    struct string_list environment; /* all that a process gets */
};

struct call *command_probe(struct judge *judge, outcome_fn *done, void *context);
struct call *command_execute(struct judge *judge, struct execution *execution, outcome_fn *done,
                             void *context);
struct call *command_submit(struct judge *judge, struct ticket *ticket, outcome_fn *done,
                            void *context);
