#include "gateway/pool/language_table.h"

#include "gateway/pool/speed.h"
#include "protocol/base/text.h"

struct language_table language_table_new(const struct backend_context *backend)
{
    size_t count = backend->config->language_count;
    struct language_health *items = xcalloc(count, sizeof *items);

    for (size_t i = 0; i < count; i++)
        items[i] = (struct language_health){.config = &backend->languages[i],
                                            .is_expected = backend->config->lists_languages};
    return (struct language_table){.backend = backend, .items = items, .count = count};
}

void language_table_clear(struct language_table *table)
{
    for (size_t i = 0; i < table->count; i++)
        free(table->items[i].failure);
    free(table->items);
}

static bool is_offered(const struct language_table *table, const struct language_health *language)
{
    return judge_offers(table->backend->judge, language->config);
}

/* A language that has gone is probed before its next job, and that probe says what is wrong. */
void language_table_take_offers(struct language_table *table, int64_t seen_at)
{
    table->seen_at = MAX(table->seen_at, seen_at);
    for (size_t i = 0; i < table->count; i++) {
        struct language_health *language = &table->items[i];

        if (is_offered(table, language))
            language->is_expected = true;
        else if (language->state == LANGUAGE_WORKING)
            language->state = LANGUAGE_UNTRIED;
    }
}

void language_table_pass(struct language_table *table, struct language_health *language,
                         int64_t began)
{
    if (language->state == LANGUAGE_DUE)
        log_info("backend %s runs %s again", table->backend->name, language->config->id);
    language->state = LANGUAGE_WORKING;
    language->passed_at = began;
    text_replace(&language->failure, NULL);
    table->first_to_try = (size_t)(language - table->items);
}

void language_table_fail(struct language_table *table, struct language_health *language,
                         const char *why)
{
    language->state = LANGUAGE_BROKEN;
    language->failed_at = clock_steady_ms();
    text_replace(&language->failure, why);
    table->first_to_try = (size_t)(language - table->items) + 1;
}

struct language_health *language_table_next(const struct language_table *table)
{
    struct language_health *untried = NULL;

    for (size_t i = 0; i < table->count; i++) {
        struct language_health *language = &table->items[(table->first_to_try + i) % table->count];

        if (!is_offered(table, language))
            continue;
        if (language->state == LANGUAGE_WORKING)
            return language;
        if (!untried && language->state == LANGUAGE_UNTRIED)
            untried = language;
    }
    return untried;
}

struct language_health *language_table_for_speed(const struct language_table *table)
{
    struct language_health *best = NULL;

    for (size_t i = 0; i < table->count; i++) {
        struct language_health *language = &table->items[i];
        bool may_work = language->state == LANGUAGE_DUE ? language->passed_at > 0
                                                        : language->state != LANGUAGE_BROKEN;

        if (may_work && is_offered(table, language) &&
            (!best || speed_language_rank(language->config) > speed_language_rank(best->config)))
            best = language;
    }
    return best;
}

struct error language_explain_failure(const struct language_health *language)
{
    struct error error;

    error_set(&error, "the probe of %s failed: %s", language->config->id, language->failure);
    return error;
}

static size_t count_failures_like(const struct language_table *table, const char *failure)
{
    size_t count = 0;

    for (size_t i = 0; i < table->count; i++)
        count += text_equal(table->items[i].failure, failure);
    return count;
}

/* Names the commonest cause, so that the order of the probes makes no difference. */
struct error language_table_explain_failures(const struct language_table *table)
{
    const struct language_health *typical = table->items;
    size_t failed = 0, alike = 0;
    struct error error;

    for (size_t i = 0; i < table->count; i++) {
        const struct language_health *language = &table->items[i];
        size_t count = language->failure ? count_failures_like(table, language->failure) : 0;

        failed += count > 0;
        if (count > alike) {
            typical = language;
            alike = count;
        }
    }
    if (failed == 1)
        error = language_explain_failure(typical);
    else if (alike == failed)
        error_set(&error, "no language passes its probe: %s", typical->failure);
    else
        error_set(&error, "no language passes its probe; %s",
                  language_explain_failure(typical).text);
    return error;
}

struct error language_table_explain_absence(const struct language_table *table)
{
    struct error error;

    error_set(&error, "it has none of the languages configured for it");
    for (size_t i = 0; table->backend->config->lists_languages && i < table->count; i++)
        error_set(&error, "%s%s %s", error.text, i ? "," : ":", table->items[i].config->id);
    return error;
}
