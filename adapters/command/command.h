/* The `command` adapter: a judge that is a program, started once for each call. docs/command.md
 * describes what it is told and what it answers. */
#pragma once

#include "adapters/adapter.h"

struct command_backend {
    struct backend backend;
    struct backend_calls calls;
    struct loop *loop;
    const char *name;
    const char *work_folder;
    const struct string_list *command;
    const struct string_list *probe;
    const struct string_list *env;  /* as configured; the values may be secrets */
    struct string_list environment; /* all that a process gets */
};

struct call *command_probe(struct backend *backend, outcome_fn *done, void *context);
struct call *command_execute(struct backend *backend, struct execution *execution, outcome_fn *done,
                             void *context);
struct call *command_submit(struct backend *backend, struct ticket *ticket, outcome_fn *done,
                            void *context);
