/* Binds the port if that is still to be done, and passes if a judge is connected.
 *
 * A command that only looks wants to see all the judges, so after the first it gives the others
 * time to dial. If the port is taken, they are connected to the gateway that has it, which is
 * asked. */
#include <assert.h>
#include <errno.h>
#include <string.h>

#include "adapters/dmoj/lobby.h"
#include "adapters/dmoj/machine.h"
#include "adapters/dmoj/survey.h"
#include "adapters/shared/judge_call.h"
#include "protocol/base/log.h"

#define INQUIRY_MS (3 * SECOND_MS) /* a gateway answers at once, and is on this machine */

struct probing {
    struct call call;
    struct bridge *bridge;
    struct channel *inquiry; /* NULL while it waits for the judges itself */
    outcome_fn *done;
    void *context;
};

static void probing_free(struct call *call)
{
    struct probing *probing = (struct probing *)call;

    channel_free(probing->inquiry);
    timer_free(probing->bridge->all_present);
    probing->bridge->all_present = NULL;
    free(probing);
}

static void finish(struct probing *probing, const char *failure)
{
    outcome_fn *done = probing->done;
    void *context = probing->context;

    probing_free(&probing->call);
    done(context, failure ? OUTCOME_FAILED : OUTCOME_DONE, failure);
}

static void conclude(struct probing *probing, json_object *survey)
{
    struct bridge *bridge = probing->bridge;
    struct error error;
    bool passed = survey_check(survey, &error);

    json_object_put(bridge->survey);
    bridge->survey = passed ? json_object_get(survey) : NULL;
    finish(probing, passed ? NULL : error.text);
}

static void look(void *context)
{
    struct probing *probing = context;
    json_object *survey = survey_take(probing->bridge);

    conclude(probing, survey);
    json_object_put(survey);
}

static void on_no_answer(void *context, const char *why)
{
    struct probing *probing = context;
    struct error error;

    error_write(&error,
                "cannot listen on %s: %s, and no gateway with these judges answers there: %s",
                probing->bridge->options->listen, strerror(EADDRINUSE), why);
    finish(probing, error.text);
}

static void on_answer(void *context, json_object *packet)
{
    if (survey_is_sound(packet))
        conclude(context, packet);
    else
        on_no_answer(context, "it gave another answer");
}

static void inquire(struct probing *probing)
{
    const struct bridge *bridge = probing->bridge;
    struct channel_owner owner = {on_answer, on_no_answer, probing, &machine_frame_limits,
                                  INQUIRY_MS};

    probing->inquiry =
        channel_dial(bridge->setup->loop, (const struct sockaddr *)&bridge->endpoint.address,
                     bridge->endpoint.length, owner);
    channel_send(probing->inquiry, lobby_new_inquiry(bridge->options));
}

static void await_judges(struct probing *probing)
{
    struct bridge *bridge = probing->bridge;
    const struct dmoj_options *options = bridge->options;
    size_t connected = bridge_count_connected(bridge);
    bool waits = connected > 0 && connected < bridge->machine_count;

    if (waits)
        log_info("%s: waiting up to %s for its other judges", bridge->setup->name,
                 clock_format_duration(options->handshake_timeout_ms).text);
    assert(!bridge->all_present); /* only work can start a second probe */
    bridge->all_present = timer_new(bridge->setup->loop, look, probing);
    timer_set(bridge->all_present, waits ? options->handshake_timeout_ms : 0);
}

static struct call *begin_survey(struct bridge *bridge, outcome_fn *done, void *context)
{
    struct probing *probing = xcalloc(1, sizeof *probing);

    *probing = (struct probing){
        .call = {probing_free}, .bridge = bridge, .done = done, .context = context};
    if (bridge->listener)
        await_judges(probing);
    else
        inquire(probing);
    return &probing->call;
}

static bool has_judge(const struct bridge *bridge, struct error *error)
{
    if (bridge_count_connected(bridge) > 0)
        return true;
    json_object *survey = survey_take(bridge);

    survey_check(survey, error);
    json_object_put(survey);
    return false;
}

struct call *dmoj_probe(struct judge *judge, outcome_fn *done, void *context)
{
    struct bridge *bridge = (struct bridge *)judge;
    struct loop *loop = bridge->setup->loop;
    struct error error;

    if (!bridge->listener)
        bridge->listener = listener_open(loop, &bridge->endpoint, lobby_admit, bridge->lobby);
    if (bridge->setup->only_looks && (bridge->listener || errno == EADDRINUSE))
        return begin_survey(bridge, done, context);
    if (!bridge->listener)
        error_write_errno(&error, "cannot listen on %s", bridge->options->listen);
    else if (has_judge(bridge, &error))
        return judge_call_ended(loop, OUTCOME_DONE, NULL, done, context);
    return judge_call_ended(loop, OUTCOME_FAILED, error.text, done, context);
}
