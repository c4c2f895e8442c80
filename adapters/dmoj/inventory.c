#include "adapters/dmoj/inventory.h"

#include <string.h>
#include <strings.h>

#include "adapters/dmoj/machine.h"
#include "adapters/dmoj/problems_dir.h"
#include "adapters/dmoj/request.h"
#include "adapters/shared/judge_call.h"

#define INVENTORY "aj-gateway-survey"
#define SHORT_KEY_LENGTH 16

static void add_keys(json_object *set, json_object *object)
{
    json_object_object_foreach (object, key, value) {
        (void)value;
        json_set_bool(set, key, true);
    }
}

static void note_gaps(const struct machine *machine, json_object *problems,
                      struct string_list *advice)
{
    const char *id = machine->account->id;
    const char *example = NULL;
    size_t lacking = 0;

    json_object_object_foreach (problems, problem, value) {
        (void)value;
        if (!problems_dir_owns(problem) && !machine_has_problem(machine, problem) && lacking++ == 0)
            example = problem;
    }
    if (machine->bridge->problems_dir && !machine_has_problem(machine, PROBLEMS_DIR_SIGN))
        string_list_printf(
            advice,
            "judge %s does not see `problems_dir`, and gets no packages: add %s/* to its "
            "problem_storage_globs, let its user read that folder, and restart it",
            id, machine->bridge->options->problems_dir);
    else if (json_object_object_length(machine->problems) == 0)
        string_list_printf(advice, "judge %s has no problems: check its problem_storage_globs", id);
    else if (lacking)
        string_list_printf(advice,
                           "judge %s lacks %zu of the problems that others have, such as %.80s: "
                           "copy them to it",
                           id, lacking, example);
    if (json_object_object_length(machine->executors) == 0)
        string_list_printf(advice, "judge %s has no executors: check its self-test", id);
}

static void note_judge(const struct machine *machine, json_object *problems,
                       struct string_list *advice)
{
    const char *id = machine->account->id;

    if (machine_is_connected(machine))
        note_gaps(machine, problems, advice);
    else
        string_list_printf(advice,
                           "judge %s is not connected (%s): check that it runs, and its key", id,
                           machine->absence ? machine->absence : "it has not dialled");
    if (machine->duplicate)
        string_list_printf(advice,
                           "a second judge %s has dialled from %s: give each an id of its own", id,
                           machine->duplicate);
    if (strlen(machine->account->key) < SHORT_KEY_LENGTH)
        string_list_printf(advice,
                           "the key of judge %s is short, and whoever guesses it can give "
                           "verdicts: use %d random characters or more",
                           id, SHORT_KEY_LENGTH);
}

static void note_unusable_id(json_object *problems, struct string_list *advice)
{
    json_object_object_foreach (problems, problem, value) {
        (void)value;
        if (!problem_id_is_usable(problem)) {
            string_list_printf(advice,
                               "problems with an id such as \"%.80s\" are left out: name their "
                               "folders with " PROBLEM_ID_RULE,
                               problem);
            return;
        }
    }
}

static json_object *gather_advice(const struct bridge *bridge, json_object *problems)
{
    struct string_list advice = {0};

    if (bridge->last_refusal && bridge_count_connected(bridge) < bridge->machine_count)
        string_list_printf(&advice, "%s; if that was a judge, check its id and that it uses %s",
                           bridge->last_refusal,
                           bridge->options->tls.certificate ? "--secure and trusts the certificate"
                                                            : "no TLS");
    for (size_t i = 0; i < bridge->machine_count; i++)
        note_judge(&bridge->machines[i], problems, &advice);
    note_unusable_id(problems, &advice);
    if (bridge->setup->takes_packages && !bridge->problems_dir)
        string_list_add(
            &advice,
            "it takes " STANDARD_IO_TYPE
            " only for problems that name a `remote` one: to judge packages, set `problems_dir`");
    json_object *sentences = json_new_strings(&advice);

    string_list_clear(&advice);
    return sentences;
}

json_object *inventory_take(const struct bridge *bridge)
{
    json_object *inventory = packet_new(INVENTORY);
    json_object *problems = json_new_object(), *executors = json_new_object();

    for (size_t i = 0; i < bridge->machine_count; i++) {
        if (machine_is_connected(&bridge->machines[i])) {
            add_keys(problems, bridge->machines[i].problems);
            add_keys(executors, bridge->machines[i].executors);
        }
    }
    json_set_int(inventory, "judges", (int64_t)bridge_count_connected(bridge));
    json_set(inventory, "advice", gather_advice(bridge, problems));
    json_set(inventory, "problems", problems);
    json_set(inventory, "executors", executors);
    return inventory;
}

bool inventory_is_sound(json_object *packet)
{
    return packet_is(packet, INVENTORY) && json_member(packet, "advice", json_type_array) &&
           json_member(packet, "problems", json_type_object) &&
           json_member(packet, "executors", json_type_object);
}

int64_t inventory_judge_count(json_object *inventory)
{
    int64_t count = 0;

    json_member_int(inventory, "judges", &count);
    return count;
}

static void copy_advice(json_object *inventory, struct string_list *advice)
{
    json_object *sentences = json_member(inventory, "advice", json_type_array);

    for (size_t i = 0; sentences && i < json_object_array_length(sentences); i++) {
        json_object *sentence = json_object_array_get_idx(sentences, i);

        if (json_object_is_type(sentence, json_type_string))
            string_list_add(advice, json_object_get_string(sentence));
    }
}

bool inventory_check(json_object *inventory, struct error *error)
{
    struct string_list advice = {0};

    if (inventory_judge_count(inventory) > 0)
        return true;
    copy_advice(inventory, &advice);
    char *causes = string_list_join(&advice, "; ");

    error_write(error, "it has no judge: %s", causes);
    free(causes);
    string_list_clear(&advice);
    return false;
}

static bool has_executor(json_object *inventory, const char *wanted)
{
    json_object_object_foreach (json_member(inventory, "executors", json_type_object), key, value) {
        (void)value;
        if (strcasecmp(key, wanted) == 0)
            return true;
    }
    return false;
}

bool dmoj_offers(const struct judge *judge, const struct backend_language *language)
{
    json_object *inventory = ((const struct bridge *)judge)->inventory;

    return !inventory ||
           has_executor(inventory,
                        dmoj_executor_for(language->judge_id ? language->judge_id : language->id));
}

void dmoj_advise(const struct judge *judge, struct string_list *advice)
{
    copy_advice(((const struct bridge *)judge)->inventory, advice);
}

static int by_id(const void *a, const void *b)
{
    return strcmp(((const struct catalog_entry *)a)->id, ((const struct catalog_entry *)b)->id);
}

/* A judge knows a problem by its id alone: the name, statement and limits are the site's. */
static void fill_catalog(json_object *inventory, struct catalog *catalog)
{
    json_object_object_foreach (json_member(inventory, "problems", json_type_object), id, value) {
        (void)value;
        if (problem_id_is_usable(id) && !problems_dir_owns(id))
            catalog_add(catalog)->id = xstrdup(id);
    }
    if (catalog->count)
        qsort(catalog->entries, catalog->count, sizeof *catalog->entries, by_id);
    for (size_t i = 0; i < dmoj_language_count; i++)
        if (has_executor(inventory, dmoj_languages[i].executor))
            string_list_add(&catalog->languages, dmoj_languages[i].id);
}

struct call *dmoj_list_problems(struct judge *judge, struct catalog *catalog, outcome_fn *done,
                                void *context)
{
    struct bridge *bridge = (struct bridge *)judge;
    json_object *inventory =
        bridge->inventory ? json_object_get(bridge->inventory) : inventory_take(bridge);

    fill_catalog(inventory, catalog);
    json_object_put(inventory);
    return judge_call_ended(bridge->setup->loop, OUTCOME_DONE, NULL, done, context);
}
