/* How each of an executor's languages stands. health.c fills it in from the probes. */
#pragma once

#include "gateway/pool/context.h"

/* An executor is trusted with a language only after a probe in that language. */
enum language_state {
    LANGUAGE_UNTRIED,
    LANGUAGE_WORKING,
    LANGUAGE_BROKEN,
    LANGUAGE_DUE, /* broken, and to be probed when a job next wants it */
};

struct language_health {
    const struct backend_language *config;
    enum language_state state;
    char *failure;     /* why its last probe failed, or NULL */
    bool is_expected;  /* the configuration lists it, or the judge has had it */
    int64_t passed_at; /* when the latest check that it passed began */
    int64_t failed_at;
};

struct language_table {
    const struct backend_context *backend;
    struct language_health *items; /* in the order of the context's */
    size_t count;
    size_t first_to_try;
    int64_t seen_at; /* when the latest look at which of them the judge has began */
};

struct language_table language_table_new(const struct backend_context *backend);
void language_table_clear(struct language_table *table);

/* The adapter has just looked at the judge. */
void language_table_take_offers(struct language_table *table, int64_t seen_at);

void language_table_pass(struct language_table *table, struct language_health *language,
                         int64_t began);
void language_table_fail(struct language_table *table, struct language_health *language,
                         const char *why);

/* To show that the judge works at all: one that has worked, or else the next that is untried. */
struct language_health *language_table_next(const struct language_table *table);

/* For the speed check: the same one each time, except while it is broken. */
struct language_health *language_table_for_speed(const struct language_table *table);

/* For one whose last probe failed, and for a judge on which they all did. */
struct error language_explain_failure(const struct language_health *language);
struct error language_table_explain_failures(const struct language_table *table);

/* For a judge that has none of them. */
struct error language_table_explain_absence(const struct language_table *table);
