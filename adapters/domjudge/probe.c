/* Learns the version, the account's roles, the contest's state, its languages and its problems, by
 * the steps at the end of this file. The first step that fails ends the probe, and what an earlier
 * probe learnt stays until one passes. */
#include <string.h>

#include "adapters/domjudge/api.h"
#include "protocol/base/text.h"

#define MAX_LANGUAGES 200
#define MAX_PROBLEMS 20000
#define NAME_BYTES 1024 /* 255 characters of any kind */
#define FULL_JUDGING 2
#define SHOWN_OUTPUT_BYTES 2000 /* DOMjudge's default, and room for a report */
#define SOON_MS (30 * DAY_MS)

struct domjudge_probe {
    struct domjudge_call call;
    size_t step;
    struct domjudge_site site;
    size_t same_name_count; /* teams that are called as the account's is */
    char *same_name_id;
};

void domjudge_site_clear(struct domjudge_site *site)
{
    free(site->team_id);
    free(site->team_name);
    json_object_put(site->languages);
    json_object_put(site->problems);
    string_list_clear(&site->advice);
    string_list_clear(&site->obstacles);
    *site = (struct domjudge_site){0};
}

static enum outcome read_info(struct domjudge_probe *probe, const struct domjudge_reply *reply,
                              struct error *error)
{
    struct domjudge_site *site = &probe->site;
    json_object *own = json_member(reply->document, "domjudge", json_type_object);
    const char *version = own ? json_member_string(own, "version")
                              : json_member_string(reply->document, "domjudge_version");
    char *rest;

    if (!version) {
        error_set(error, "the answer names no version of DOMjudge; check `url`");
        return OUTCOME_FAILED;
    }
    site->major = strtol(version, &rest, 10);
    site->minor = *rest == '.' ? strtol(rest + 1, NULL, 10) : 0;
    if (site->major < 7 || site->major > 9)
        string_list_printf(&site->advice,
                           "this is DOMjudge %ld; the adapter is made for 7, 8 and 9", site->major);
    return OUTCOME_DONE;
}

static bool is_before(const struct domjudge_site *site, long major, long minor)
{
    return site->major < major || (site->major == major && site->minor < minor);
}

static bool has_role(json_object *user, const char *role)
{
    json_object *roles = json_member(user, "roles", json_type_array);

    for (size_t i = 0; roles && i < json_object_array_length(roles); i++)
        if (text_equal(json_object_get_string(json_object_array_get_idx(roles, i)), role))
            return true;
    return false;
}

static void check_hosting_rights(struct domjudge_site *site, bool is_admin)
{
    if (is_before(site, 8, 2))
        string_list_add(&site->obstacles, "that takes DOMjudge 8.2 or later; upgrade it");
    else if (!is_admin)
        string_list_add(&site->obstacles,
                        "the account may not add problems; give it the role `admin`");
    site->may_host = !site->obstacles.count;
}

static enum outcome read_user(struct domjudge_probe *probe, const struct domjudge_reply *reply,
                              struct error *error)
{
    struct domjudge_site *site = &probe->site;
    json_object *user = reply->document;
    bool is_admin = has_role(user, "admin");
    bool names_team = !is_before(site, 7, 2);

    site->team_id = xstrdup(domjudge_member_id(user, "team_id"));
    site->team_name = xstrdup(json_member_string(user, "team"));
    if ((names_team && !site->team_id) || !has_role(user, "team")) {
        error_set(error, "the account cannot submit; give it a team and the role `team`");
        return OUTCOME_FAILED;
    }
    if (probe->call.domjudge->setup->takes_packages)
        check_hosting_rights(site, is_admin);
    site->is_jury = is_admin || has_role(user, "jury");
    site->reads_all = site->is_jury || has_role(user, "api_reader");
    site->takes_markers = site->major >= 8 && (is_admin || has_role(user, "api_writer"));
    if (!site->reads_all)
        string_list_add(&site->advice, "results show no single tests; give the account the role "
                                       "`api_reader`");
    if (!site->team_id)
        string_list_add(&site->advice,
                        "before 7.2 DOMjudge does not say which team the account has, so a lost "
                        "answer costs a second submission; upgrade it");
    if (!site->takes_markers)
        string_list_printf(&site->advice,
                           "submissions are sent one at a time, and nobody else should submit for "
                           "the team; %sgive the account the role `api_writer`",
                           site->major < 8 ? "upgrade to DOMjudge 8 and " : "");
    return OUTCOME_DONE;
}

static enum outcome read_state(struct domjudge_probe *probe, const struct domjudge_reply *reply,
                               struct error *error)
{
    const struct domjudge *domjudge = probe->call.domjudge;
    enum outcome outcome = domjudge_check_contest(domjudge, reply, error);

    if (outcome != OUTCOME_BUSY || reply->outcome != OUTCOME_DONE)
        return outcome;
    /* It has just ended, and a gateway may still be owed verdicts. */
    return domjudge->setup->only_looks ? OUTCOME_FAILED : OUTCOME_DONE;
}

static enum outcome read_contest(struct domjudge_probe *probe, const struct domjudge_reply *reply,
                                 struct error *error)
{
    struct string_list *advice = &probe->site.advice;
    int64_t end;
    bool is_open;

    (void)error;
    if (json_member_bool(reply->document, "allow_submit", &is_open) && !is_open)
        string_list_add(advice, "submitting is switched off in the contest; switch it on");
    if (domjudge_member_time(reply->document, "end_time", &end) &&
        end - reply->answer->date_ms < SOON_MS)
        string_list_printf(advice, "the contest ends at %s; move its end time far into the future",
                           clock_format(end).text);
    return OUTCOME_DONE;
}

static bool may_host(const struct domjudge_site *site)
{
    return site->may_host;
}

static enum outcome read_settings(struct domjudge_probe *probe, const struct domjudge_reply *reply,
                                  struct error *error)
{
    static const char *const output_limits[] = {"output_display_limit", "output_storage_limit"};
    struct string_list *obstacles = &probe->site.obstacles;
    int64_t value;
    bool is_on;

    if (!json_member_int(reply->document, "lazy_eval_results", &value)) {
        error_set(error, "the answer is not DOMjudge's configuration");
        return OUTCOME_FAILED;
    }
    if (value != FULL_JUDGING)
        string_list_add(obstacles, "lazy evaluation leaves tests unrun, and each group needs its "
                                   "own; set `lazy_eval_results` to \"Full judging\"");
    if (json_member_bool(reply->document, "verification_required", &is_on) && is_on)
        string_list_add(obstacles,
                        "each verdict waits for a person; switch `verification_required` off");
    for (size_t i = 0; i < COUNT_OF(output_limits); i++)
        if (json_member_int(reply->document, output_limits[i], &value) && value >= 0 &&
            value < SHOWN_OUTPUT_BYTES)
            string_list_printf(obstacles, "a validator's report is cut off; raise `%s` to %d",
                               output_limits[i], SHOWN_OUTPUT_BYTES);
    return OUTCOME_DONE;
}

/* Takes `value` over. */
static bool file_under_id(json_object *map, json_object *item, json_object *value, int most,
                          struct error *error)
{
    const char *id = domjudge_member_id(item, "id");

    if (id && json_object_object_length(map) < most) {
        json_set(map, id, value);
        return true;
    }
    json_object_put(value);
    return id ? error_set(error, "the list has more than %d items", most)
              : error_set(error, "an item of the list has no id");
}

static bool take_language(void *context, json_object *language, struct error *error)
{
    struct domjudge_site *site = &((struct domjudge_probe *)context)->site;
    bool is_judged;

    if (!file_under_id(site->languages, language, json_object_get(language), MAX_LANGUAGES, error))
        return false;
    if (json_member_bool(language, "allow_judge", &is_judged) && !is_judged)
        string_list_printf(&site->advice,
                           "judging is switched off for %s, so its submissions stay pending; look "
                           "at DOMjudge's internal errors",
                           domjudge_member_id(language, "id"));
    return true;
}

static bool take_problem(void *context, json_object *problem, struct error *error)
{
    struct domjudge_probe *probe = context;
    double time_limit;
    int64_t test_count, uploaded_at;

    if (domjudge_uploaded_at(problem, &uploaded_at))
        return true;
    json_object *kept = json_new_object();
    char *name = json_member_text(problem, "name", NAME_BYTES);

    json_set_string(kept, "name", name);
    if (json_member_number(problem, "time_limit", &time_limit))
        json_set_number(kept, "time_limit", time_limit);
    if (json_member_int(problem, "test_data_count", &test_count))
        json_set_int(kept, "test_data_count", test_count);
    free(name);
    return file_under_id(probe->site.problems, problem, kept, MAX_PROBLEMS, error);
}

static bool take_team(void *context, json_object *team, struct error *error)
{
    struct domjudge_probe *probe = context;
    const char *name = probe->site.team_name, *id = domjudge_member_id(team, "id");

    (void)error;
    if (id && (text_equal(json_member_string(team, "name"), name) ||
               text_equal(json_member_string(team, "display_name"), name))) {
        probe->same_name_count++;
        text_replace(&probe->same_name_id, id);
    }
    return true;
}

/* Before 8.1 a user has its team's number, even where submissions have the team's external id. */
static bool must_look_up_team(const struct domjudge_site *site)
{
    return site->team_name && is_before(site, 8, 1);
}

static enum outcome read_teams(struct domjudge_probe *probe, const struct domjudge_reply *reply,
                               struct error *error)
{
    (void)reply;
    (void)error;
    if (probe->same_name_count == 1)
        text_replace(&probe->site.team_id, probe->same_name_id);
    else
        string_list_add(&probe->site.advice,
                        "the team is not found by its name, so with external ids a lost answer "
                        "costs a second submission; give it a name of its own and a visible "
                        "category");
    return OUTCOME_DONE;
}

static const struct domjudge_probe_step {
    struct domjudge_request request;
    enum outcome (*read)(struct domjudge_probe *probe, const struct domjudge_reply *reply,
                         struct error *error);
    bool reads_404; /* and not only an answer that is in order */
    bool (*is_needed)(const struct domjudge_site *site);
} steps[] = {
    {{"/info", .is_global = true}, read_info, .reads_404 = true},
    {{"/user", .is_global = true}, .read = read_user},
    {{.path = "/state"}, read_state, .reads_404 = true},
    {{.path = ""}, read_contest, .reads_404 = true},
    {{"/config", .is_global = true}, read_settings, .is_needed = may_host},
    {.request = {"/languages", .take = take_language}},
    {.request = {"/problems", .take = take_problem}},
    {{"/teams", .take = take_team}, read_teams, .reads_404 = true, .is_needed = must_look_up_team},
};

static void keep_site(struct domjudge_probe *probe)
{
    struct domjudge *domjudge = probe->call.domjudge;

    domjudge_site_clear(&domjudge->site);
    domjudge->site = probe->site;
    domjudge->judge.takes_turns = !domjudge->site.takes_markers;
    probe->site = (struct domjudge_site){0};
    judge_call_end(&probe->call.base, OUTCOME_DONE, NULL);
}

static void take_next_step(void *context);

static void on_step_answered(void *context, const struct domjudge_reply *reply)
{
    struct domjudge_probe *probe = context;
    const struct domjudge_probe_step *step = &steps[probe->step++];
    bool is_expected = step->reads_404 && reply->answer->status == 404;
    struct error error;

    if (!is_expected && domjudge_end_on_failure(&probe->call, reply))
        return;
    enum outcome outcome = step->read ? step->read(probe, reply, &error) : OUTCOME_DONE;
    if (outcome == OUTCOME_DONE)
        take_next_step(probe);
    else
        judge_call_end(&probe->call.base, outcome, error.text);
}

static void take_next_step(void *context)
{
    struct domjudge_probe *probe = context;

    for (; probe->step < COUNT_OF(steps); probe->step++) {
        const struct domjudge_probe_step *step = &steps[probe->step];

        if (!step->is_needed || step->is_needed(&probe->site)) {
            domjudge_send(&probe->call, step->request, on_step_answered);
            return;
        }
    }
    keep_site(probe);
}

static void probe_clear(void *context)
{
    struct domjudge_probe *probe = context;

    domjudge_site_clear(&probe->site);
    free(probe->same_name_id);
}

struct call *domjudge_probe(struct judge *judge, outcome_fn *done, void *context)
{
    struct domjudge_probe *probe =
        domjudge_call_new(sizeof *probe, judge, take_next_step, done, context);

    probe->call.clear = probe_clear;
    probe->site.languages = json_new_object();
    probe->site.problems = json_new_object();
    return &probe->call.base.call;
}
