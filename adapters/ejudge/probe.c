/* The probe stores nothing. ejudge checks a capability before the arguments, so a call without any
 * shows, by the way in which it is refused, whether a real one would be allowed. */
#include <inttypes.h>

#include "adapters/ejudge/runs.h"
#include "protocol/base/text.h"

struct capability {
    const char *name;
    const char *action;
    const char *refusal; /* if the account has it */
};

static const struct capability capabilities[] = {
    {"SUBMIT_RUN", "judge/submit-run", "ERR_INV_PROB_ID"},
    {"VIEW_REPORT", "judge/raw-report", "ERR_INV_RUN_ID"},
};

struct ejudge_probe {
    struct judge_call base;
    size_t capability; /* the one being tried */
};

static void keep_member(json_object **place, json_object *object, const char *name)
{
    json_object_put(*place);
    *place = json_object_get(json_member(object, name, json_type_object));
}

static void on_languages_listed(void *context, const struct http_answer *answer)
{
    struct ejudge_probe *probe = context;
    struct ejudge_reply reply = ejudge_receive_optional(&probe->base, answer);

    if (reply.outcome == OUTCOME_DONE)
        keep_member(&ejudge_of(&probe->base)->languages, reply.document, "languages");
    judge_call_end(&probe->base, reply.outcome, reply.error.text);
}

static void try_next_capability(struct ejudge_probe *probe);

static void on_capability_tried(void *context, const struct http_answer *answer)
{
    struct ejudge_probe *probe = context;
    const struct capability *capability = &capabilities[probe->capability++];
    struct ejudge_reply reply = ejudge_receive(&probe->base, answer);

    if (reply.outcome == OUTCOME_DONE || text_equal(reply.symbol, capability->refusal)) {
        try_next_capability(probe);
        return;
    }
    if (text_equal(reply.symbol, "ERR_PERMISSION_DENIED"))
        error_set(&reply.error, "the token's account lacks the capability %s in contest %" PRId64,
                  capability->name, ejudge_of(&probe->base)->options->contest);
    judge_call_end(&probe->base, reply.outcome, reply.error.text);
}

static void try_next_capability(struct ejudge_probe *probe)
{
    if (probe->capability < COUNT_OF(capabilities))
        ejudge_send(&probe->base, capabilities[probe->capability].action, (struct http_request){0},
                    on_capability_tried);
    else
        ejudge_send(&probe->base, "judge/list-languages", (struct http_request){0},
                    on_languages_listed);
}

static void on_searched(void *context, const struct http_answer *answer)
{
    struct ejudge_probe *probe = context;
    struct run_list list;
    struct error error;
    enum outcome outcome = runs_receive(&probe->base, answer, &list, &error);

    if (outcome == OUTCOME_DONE)
        try_next_capability(probe);
    else
        judge_call_end(&probe->base, outcome, error.text);
}

static void on_contest_read(void *context, const struct http_answer *answer)
{
    static const struct marker nobody = {"00000000-0000-0000-0000-000000000000"};
    struct ejudge_probe *probe = context;
    struct ejudge_reply reply = ejudge_receive(&probe->base, answer);

    if (reply.outcome != OUTCOME_DONE) {
        judge_call_end(&probe->base, reply.outcome, reply.error.text);
        return;
    }
    keep_member(&ejudge_of(&probe->base)->contest,
                json_member(reply.document, "result", json_type_object), "contest");
    runs_request(&probe->base, runs_filter_marked(nobody), on_searched);
}

struct call *ejudge_probe(struct judge *judge, outcome_fn *done, void *context)
{
    struct ejudge_probe *probe = ejudge_call_new(sizeof *probe, judge, done, context);

    ejudge_send(&probe->base, "judge/contest-status-json", (struct http_request){0},
                on_contest_read);
    return &probe->base.call;
}

void ejudge_advise(const struct judge *judge, struct string_list *advice)
{
    static const struct {
        const char *flag;
        bool value;
        const char *advice;
    } states[] = {
        {"is_started", false,
         "has not started: ejudge judges the gateway's runs all the same, but shows `export` no "
         "problems until you start it"},
        {"is_stopped", true,
         "has ended: ejudge judges the gateway's runs all the same, so check that `contest` is the "
         "one that you mean"},
        {"is_olympiad_accepting_mode", true,
         "is an olympiad in accepting mode: a run that passes the samples waits until you set "
         "judging mode and rejudge it"},
    };
    const struct ejudge *ejudge = (const struct ejudge *)judge;

    for (size_t i = 0; i < COUNT_OF(states); i++) {
        bool value = false; /* a false flag is left out */

        json_member_bool(ejudge->contest, states[i].flag, &value);
        if (value == states[i].value)
            string_list_printf(advice, "contest %" PRId64 " %s", ejudge->options->contest,
                               states[i].advice);
    }
    if (!ejudge->languages)
        string_list_add(advice, "ejudge does not list its languages before 3.13: name those that "
                                "the contest has in `languages`");
}
