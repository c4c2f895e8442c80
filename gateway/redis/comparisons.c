#include "gateway/redis/comparisons.h"

#define MAX_COMPARISONS 100000

extern const char add_comparison_script[];

static void add_score(struct script *script, const char *name, double score)
{
    char *text = xasprintf("%.15g", score);

    script_field(script, name, text);
    free(text);
}

void comparisons_add(struct redis *redis, enum comparison_kind kind,
                     const struct difference *difference)
{
    if (!redis_is_open(redis))
        return;
    struct script script = redis_script(redis, add_comparison_script);

    script_key(&script, "private:comparisons", "");
    script_key(&script, "differences", "");
    script_number(&script, kind == COMPARISON_SKIPPED);
    script_number(&script, MAX_COMPARISONS);
    script_number(&script, REDIS_MAX_EVENTS);
    script_number(&script, redis->history_ms);
    if (kind == COMPARISON_DIFFERENT) {
        script_field(&script, "submissionId", difference->submission_id);
        script_field(&script, "backend", difference->backend);
        script_field(&script, "verdict", difference->result->verdict);
        add_score(&script, "score", difference->result->score);
        add_score(&script, "maxScore", difference->result->max_score);
        script_field(&script, "shadow", difference->shadow);
        script_field(&script, "shadowVerdict", difference->shadow_result->verdict);
        add_score(&script, "shadowScore", difference->shadow_result->score);
        add_score(&script, "shadowMaxScore", difference->shadow_result->max_score);
    }
    script_send(&script, redis->link, NULL, NULL);
}
