#include "gateway/jobs/staging.h"

#include "gateway/jobs/history.h"
#include "gateway/jobs/keeping.h"
#include "protocol/base/text.h"

void staging_describe(const struct staged *staged, struct error *text)
{
    const char *reason = json_member_string(staged->report, "failureReason");
    const char *verdict = json_member_string(staged->report, "verdict");
    double score = 0, max_score = 0;

    json_member_number(staged->report, "score", &score);
    json_member_number(staged->report, "maxScore", &max_score);
    if (verdict)
        error_set(text, "%s, %g of %g", verdict, score, max_score);
    else
        error_set(text, "%s", reason ? reason : "no reason was recorded");
}

/* The Server takes no empty file. */
static char *take_text(char **text)
{
    char *taken = *text && !text_is_blank(*text) ? *text : NULL;

    if (taken)
        *text = NULL;
    return taken;
}

void staging_stage(struct job *job, struct result *result, json_object *facts)
{
    struct staged *staged = &job->staged;
    struct error note;

    job_stop_work(job);
    staged_clear(staged);
    staged->report = result_to_report(result);
    staged->files[STAGED_LOG] = take_text(&result->log);
    staged->files[STAGED_DETAILS] = take_text(&result->details);
    /* Not as `log`: that would stay on the attempt, and block the real one of a later delivery. */
    if (result->failure_reason) {
        char *history = history_to_text(&job->history);

        staged->files[STAGED_GATEWAY_LOG] =
            xasprintf("Not judged: %s\n\n%s", result->failure_reason, history);
        free(history);
    }
    job->attached = false;
    keeping_note_staged(&job->keeping);
    staging_describe(staged, &note);
    job_move(job, (struct job_move){.to = JOB_STAGED, .note = note.text, .facts = facts});
}

void staging_fail(struct job *job, const char *reason)
{
    struct result result = {0};

    result_fail(&result, "%s", reason);
    staging_stage(job, &result, NULL);
    result_clear(&result);
}
