#include "adapters/uva/verdict.h"

#include <inttypes.h>

#include "adapters/uva/order.h"

#define JUDGE "onlinejudge.org"

enum {
    NO_VERDICT = 0,
    SUBMISSION_ERROR = 10,
    CANNOT_BE_JUDGED = 15,
    IN_QUEUE = 20,
    COMPILATION_ERROR = 30
};

struct verdict {
    int64_t id;
    const char *name;
    const char *abbreviation;
};

static const struct verdict verdicts[] = {
    {COMPILATION_ERROR, "CompilationError", "CE"},
    {35, "RestrictedFunction", "RF"},
    {40, "RuntimeError", "RE"},
    {45, "OutputLimitExceeded", "OL"},
    {50, "TimeLimitExceeded", "TL"},
    {60, "MemoryLimitExceeded", "ML"},
    {70, "WrongAnswer", "WA"},
    {80, "PresentationError", "PE"},
    {90, "Accepted", "AC"},
};

static const struct verdict *find_verdict(int64_t id)
{
    for (size_t i = 0; i < COUNT_OF(verdicts); i++)
        if (verdicts[i].id == id)
            return &verdicts[i];
    return NULL;
}

enum uva_progress uva_progress(int64_t verdict)
{
    if (verdict == NO_VERDICT || verdict == IN_QUEUE)
        return UVA_WAITING;
    if (verdict == SUBMISSION_ERROR || verdict == CANNOT_BE_JUDGED || find_verdict(verdict))
        return UVA_ENDED;
    return UVA_UNKNOWN;
}

static char *write_details(const struct uva_notes *notes, const struct uva_row *row,
                           const struct verdict *verdict, bool solved)
{
    json_object *details = json_new_object(), *external = json_new_object();
    json_object *compilation = json_new_object();

    json_set_string(compilation, "status", verdict->id == COMPILATION_ERROR ? "ERROR" : "OK");
    json_set_string(external, "judge", JUDGE);
    json_set_int(external, "problemNumber", notes->problem);
    json_set_int(external, "submissionId", row->sid);
    json_set_int(external, "verdictId", verdict->id);
    json_set_string(external, "verdict", verdict->name);
    json_set_string(external, "verdictAbbr", verdict->abbreviation);
    json_set_int(external, "languageId", row->language);
    json_set_int(external, "runtimeMs", row->runtime_ms);
    json_set_int(external, "submittedAtUnix", row->time);
    json_set_int(external, "judgedAtUnix", clock_wall_ms() / SECOND_MS);

    json_set_string(details, "type", UVA_TYPE);
    json_set_int(details, "score", solved);
    json_set_int(details, "maxScore", 1);
    json_set(details, "compilation", compilation);
    json_set(details, "external", external);
    char *text = xstrdup(json_print(details));
    json_object_put(details);
    return text;
}

static char *write_log(const struct uva_notes *notes, const struct uva_row *row)
{
    return xasprintf("submitted problem %" PRId64 " as language %" PRId64 "\n"
                     "sid: %" PRId64 "\n"
                     "row: [%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64
                     "]",
                     notes->problem, notes->language, notes->own.sid, row->sid, row->pid,
                     row->verdict, row->runtime_ms, row->time, row->language);
}

void uva_conclude(const struct uva_notes *notes, const struct uva_row *row, json_object *config,
                  struct result *result)
{
    const struct verdict *verdict = find_verdict(row->verdict);

    if (!verdict) {
        result_fail(result, JUDGE " did not judge submission %" PRId64 ": %s", row->sid,
                    row->verdict == SUBMISSION_ERROR
                        ? "it had a submission error, so a rejudge may help"
                        : "it has no tests for the problem, so a rejudge will not help");
        return;
    }
    bool solved = uva_counts_as_solved(config, verdict->abbreviation);

    result_clear(result);
    *result = (struct result){.verdict = xstrdup(verdict->name),
                              .score = solved,
                              .max_score = 1,
                              .log = write_log(notes, row),
                              .details = write_details(notes, row, verdict, solved)};
}
