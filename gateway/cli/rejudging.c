/* For each submission, the Server is asked how many attempts it has. A note with that number goes
 * to Redis, and only then is the rejudge requested. The new result is read from the history, or
 * from the Server if another Runner has taken the job.
 *
 * When something goes wrong:
 * - A request without a clear answer is in doubt, as is one whose command was cut off. It is sent
 *   again only if, after a while, neither the Server nor the pool has a new attempt.
 * - A submission that the Server refuses is left as it is, and the others go on.
 * - If Redis is lost, or the Server stays away, the command stops. Its notes let it go on later. */
#include "gateway/cli/rejudging.h"

#include <string.h>
#include <sys/param.h>

#include "gateway/cli/output.h"
#include "gateway/redis/rejudges.h"
#include "protocol/base/text.h"

#define POLL_MS 25
#define LOOK_EVERY_MS SECOND_MS
#define DOUBT_MS (5 * SECOND_MS)
#define MAX_DOUBTS 3
#define SERVER_PATIENCE_MS (30 * SECOND_MS)

/* A free slot may not have the language, so only this many ever wait ahead of a live submission. */
#define MAX_WAITING 4

/* What the Server says of a submission. */
struct standing {
    bool is_away;
    int64_t attempts; /* -1 if it does not say, as to an account that may only rejudge */
    bool is_queued, is_running, is_completed;
    json_object *body; /* lasts until the next request */
};

struct rejudge_run {
    struct rejudging *rejudging;
    struct error *error;
    int64_t away_since; /* of the Server; 0 while it answers */
    int64_t room;
    const char *obstacle; /* why there is none */
    size_t shown_count;
    const char *shown_label;
};

static const char *id_of(const struct rejudge *item)
{
    return cell_text(item->old, "submissionId");
}

static bool is_under_way(const struct rejudge *item)
{
    return item->stage == REJUDGE_IN_DOUBT || item->stage == REJUDGE_ASKED;
}

static void end_rejudge(struct rejudge *item, json_object *new, const char *remark)
{
    item->stage = REJUDGE_ENDED;
    item->new = new;
    item->remark = xstrdup(remark);
}

/* Notes. */

static json_object *write_note(const struct rejudging *rejudging, const struct rejudge *item)
{
    json_object *note = json_new_object();

    json_set(note, "old", json_object_get(item->old));
    json_set_string(note, "selection", rejudging->selection);
    json_set_int(note, "attempts", item->attempts);
    json_set_bool(note, "isAsked", item->stage == REJUDGE_ASKED);
    return note;
}

static bool update_note(struct rejudge_run *run, struct rejudge *item)
{
    json_object *note = write_note(run->rejudging, item);
    bool ok = rejudges_update(run->rejudging->console->client, id_of(item), note, run->error);

    item->has_note = true;
    json_object_put(note);
    return ok;
}

/* If it is not ours, someone else is at it or has been, and there is only the result to wait for.
 */
static bool take_note(struct rejudge_run *run, struct rejudge *item, bool *is_ours)
{
    struct redis_client *client = run->rejudging->console->client;
    struct string_list id = {(char *[]){(char *)id_of(item)}, 1};

    if (item->has_spent_note && !rejudges_remove(client, &id, run->error))
        return false;
    item->has_spent_note = false;

    json_object *note = write_note(run->rejudging, item);
    bool ok = rejudges_take(client, id_of(item), cell_number(item->old, "endedAt"), note, is_ours,
                            run->error);

    item->has_note = *is_ours;
    json_object_put(note);
    return ok;
}

static void add_item(struct rejudging *rejudging, json_object *result, json_object *note)
{
    json_object *noted = json_member(note, "old", json_type_object);
    bool is_spent = noted && !text_equal(cell_text(note, "selection"), rejudging->selection) &&
                    cell_number(noted, "endedAt") != cell_number(result, "endedAt");

    if (is_spent)
        noted = note = NULL;
    rejudging->items[rejudging->count++] = (struct rejudge){
        .has_spent_note = is_spent,
        .old = json_object_get(noted ? noted : result),
        .stage = !noted                       ? REJUDGE_PLANNED
                 : cell_flag(note, "isAsked") ? REJUDGE_ASKED
                                              : REJUDGE_IN_DOUBT,
        .has_note = noted != NULL,
        .attempts = cell_number(note, "attempts"),
        .asked_at = clock_steady_ms(),
    };
}

static int compare_ages(const void *a, const void *b)
{
    const struct rejudge *first = a, *second = b;
    int64_t lead = cell_number(first->old, "endedAt") - cell_number(second->old, "endedAt");

    return lead ? (lead > 0) - (lead < 0) : strcmp(id_of(first), id_of(second));
}

bool rejudging_plan(struct rejudging *rejudging, json_object *results)
{
    struct console *console = rejudging->console;
    json_object *notes = rejudges_read(console->client, &console->error);
    size_t count = json_object_array_length(results);

    if (!notes)
        return false;
    rejudging->items =
        xcalloc(count + (size_t)json_object_object_length(notes) + 1, sizeof *rejudging->items);
    for (size_t i = 0; i < count; i++) {
        json_object *result = json_object_array_get_idx(results, i);
        const char *id = cell_text(result, "submissionId");

        add_item(rejudging, result, json_member(notes, id, json_type_object));
        json_object_object_del(notes, id);
    }
    json_object_object_foreach (notes, id, note) {
        (void)id;
        if (text_equal(cell_text(note, "selection"), rejudging->selection) && json_has(note, "old"))
            add_item(rejudging, NULL, note);
    }
    json_object_put(notes);
    qsort(rejudging->items, rejudging->count, sizeof *rejudging->items, compare_ages);
    return true;
}

/* The Server. */

enum server_answer {
    ANSWER_GIVEN,
    ANSWER_REFUSED,
    ANSWER_UNCLEAR, /* the request may have been carried out, and trying again may help */
    ANSWER_FATAL,
};

/* A manager's rights differ between activities, so 403 is about one submission like any other. */
static enum server_answer classify_answer(const struct manager *manager, json_object *body)
{
    long status = manager->reply.status;

    if (manager->waiter->interrupted || !manager->token || status == 401)
        return ANSWER_FATAL;
    if (body)
        return ANSWER_GIVEN;
    return status / 100 == 4 && status != 408 && status != 429 ? ANSWER_REFUSED : ANSWER_UNCLEAR;
}

static enum server_answer call_server(struct rejudge_run *run, const struct rejudge *item,
                                      bool rejudges, json_object **body)
{
    struct manager *manager = run->rejudging->manager;
    char *path = xasprintf("/submissions/%s%s", id_of(item), rejudges ? "/rejudge" : "");
    struct server_request request = {
        .path = path, .body = rejudges ? json_new_object() : NULL, .promised = "id"};

    *body = manager_ask(manager, request, run->error);
    free(path);

    enum server_answer answer = classify_answer(manager, *body);
    if (answer != ANSWER_UNCLEAR)
        run->away_since = 0;
    else if (!run->away_since)
        run->away_since = clock_steady_ms();
    else if (clock_steady_ms() - run->away_since > SERVER_PATIENCE_MS)
        return ANSWER_FATAL;
    return answer;
}

static bool read_standing(struct rejudge_run *run, struct rejudge *item, struct standing *standing)
{
    *standing = (struct standing){.attempts = -1};
    enum server_answer answer = call_server(run, item, false, &standing->body);
    const char *state = cell_text(standing->body, "state");

    item->look_at = clock_steady_ms() + LOOK_EVERY_MS;
    json_member_int(standing->body, "attempts", &standing->attempts);
    standing->is_away = answer == ANSWER_UNCLEAR;
    standing->is_queued = text_equal(state, "queued");
    standing->is_running = text_equal(state, "running");
    standing->is_completed = text_equal(state, "completed");
    return answer != ANSWER_FATAL;
}

/* The Server's score is on the assignment's scale, so only its verdict can be compared. The failure
 * that the history still ends in is then dismissed. */
static void end_elsewhere(struct rejudge_run *run, struct rejudge *item,
                          const struct standing *standing)
{
    static const char remark[] = "judged by another Runner";
    json_object *new = json_new_object();
    char *verdict = json_member_text(standing->body, "verdict", KIB);
    char *state = json_member_text(standing->body, "state", KIB), *message = NULL;

    json_set_string(new, "state", state);
    json_set_string(new, "verdict", standing->is_completed ? verdict : NULL);
    end_rejudge(item, new, standing->is_completed ? remark : "it ended so on the Server");
    if (standing->is_completed && text_equal(cell_text(item->old, "state"), "failed"))
        console_command(run->rejudging->console,
                        (struct operator_command){
                            .action = COMMAND_DISMISS, .target = id_of(item), .reason = remark},
                        &message);
    free(message);
    free(state);
    free(verdict);
}

static bool request_rejudge(struct rejudge_run *run, struct rejudge *item)
{
    json_object *body;
    enum server_answer answer = call_server(run, item, true, &body);

    item->stage = answer == ANSWER_GIVEN ? REJUDGE_ASKED : REJUDGE_IN_DOUBT;
    item->asked_at = clock_steady_ms();
    if (answer == ANSWER_REFUSED)
        end_rejudge(item, NULL, run->error->text);
    return answer == ANSWER_GIVEN ? update_note(run, item) : answer != ANSWER_FATAL;
}

static bool begin_rejudge(struct rejudge_run *run, struct rejudge *item)
{
    bool is_ours = item->has_note;
    struct standing standing;

    if (!read_standing(run, item, &standing))
        return false;
    if (standing.is_away)
        return true;
    if (item->doubts && item->attempts >= 0 && standing.attempts > item->attempts) {
        item->stage = REJUDGE_ASKED;
        return true;
    }
    if (standing.is_completed && run->rejudging->console->arguments->failed) {
        end_elsewhere(run, item, &standing);
        return true;
    }
    item->attempts = standing.attempts;
    if (standing.is_queued || standing.is_running) {
        item->attempts = MAX(standing.attempts - 1, -1);
        item->stage = REJUDGE_ASKED;
        return update_note(run, item);
    }
    if (!is_ours && !take_note(run, item, &is_ours))
        return false;
    if (is_ours)
        return request_rejudge(run, item);
    item->stage = REJUDGE_IN_DOUBT;
    item->asked_at = clock_steady_ms();
    return true;
}

/* With room in the pool, a job that the Server had queued would have arrived. */
static void settle_doubt(struct rejudge_run *run, struct rejudge *item,
                         const struct standing *standing)
{
    if (clock_steady_ms() - item->asked_at < DOUBT_MS || (standing->attempts < 0 && run->obstacle))
        return;
    if (!item->has_note)
        end_rejudge(item, NULL, "another rejudge has it in hand");
    else if (++item->doubts == MAX_DOUBTS)
        end_rejudge(item, NULL, "the Server gave no clear answer, and made no new attempt");
    else
        item->stage = REJUDGE_PLANNED;
}

static bool look_in_history(struct rejudge_run *run);

/* For one that the pool does not hold. */
static bool look_on_server(struct rejudge_run *run, struct rejudge *item)
{
    struct standing standing;

    if (!read_standing(run, item, &standing))
        return false;
    bool is_new = item->attempts >= 0 && standing.attempts > item->attempts;

    if (is_new) {
        item->stage = REJUDGE_ASKED;
        item->has_slot = standing.is_running;
    } else if (item->stage == REJUDGE_IN_DOUBT && !standing.is_away) {
        settle_doubt(run, item, &standing);
    }
    if (!is_new || standing.is_queued || standing.is_running)
        return true;
    /* It may have come and gone here since the last look. */
    if (!look_in_history(run))
        return false;
    if (item->stage == REJUDGE_ASKED && !item->is_held)
        end_elsewhere(run, item, &standing);
    return true;
}

/* The pool. */

static void take_result(struct rejudge *item, json_object *result)
{
    json_object *failure = json_member(result, "failure", json_type_object);
    const char *held = cell_text(result, "held"), *state = cell_text(result, "state");
    bool is_new = cell_number(result, "endedAt") != cell_number(item->old, "endedAt");
    bool has_failed = text_equal(state, "failed") && !cell_flag(failure, "requeued");

    item->is_held = *held;
    if (item->is_held)
        item->has_slot = !text_equal(held, "claimed") && !text_equal(held, "fetching") &&
                         !text_equal(held, "waiting");
    if (item->is_held || is_new)
        item->stage = REJUDGE_ASKED;
    if (is_new && !item->is_held && (has_failed || text_equal(state, "delivered")))
        end_rejudge(item, json_object_get(result),
                    has_failed ? cell_text(failure, "reason") : NULL);
}

static bool look_in_history(struct rejudge_run *run)
{
    struct rejudging *rejudging = run->rejudging;
    struct string_list ids = {0};

    for (size_t i = 0; i < rejudging->count; i++)
        if (is_under_way(&rejudging->items[i]))
            string_list_add(&ids, id_of(&rejudging->items[i]));
    json_object *view =
        console_view(rejudging->console, &(struct view){.kind = VIEW_RESULTS, .submissions = &ids});
    string_list_clear(&ids);

    /* The results are in the same order, less those whose history has gone. */
    for (size_t i = 0, next = 0; i < rejudging->count && next < cell_count(view, "submissions");
         i++) {
        json_object *result = cell_item(view, "submissions", next);

        if (is_under_way(&rejudging->items[i]) &&
            text_equal(cell_text(result, "submissionId"), id_of(&rejudging->items[i]))) {
            take_result(&rejudging->items[i], result);
            next++;
        }
    }
    json_object_put(view);
    return view != NULL;
}

struct slot_count {
    int64_t usable, free;
};

/* A judge that has no probe is down until a job finds it working, so such a pool gets one. */
static struct slot_count count_slots(json_object *overview)
{
    struct slot_count slots = {0};
    bool may_be_back = false;

    for (size_t i = 0; i < cell_count(overview, "backends"); i++) {
        json_object *backend = cell_item(overview, "backends", i);
        const char *state = cell_text(backend, "state");

        if (cell_number(backend, "drained") || cell_number(backend, "offHours") ||
            cell_number(backend, "isShadow"))
            continue;
        may_be_back |= text_equal(state, "down") && !cell_number(backend, "sick");
        if (text_equal(state, "up")) {
            slots.usable += cell_number(backend, "slots");
            slots.free += MAX(cell_number(backend, "slots") - cell_number(backend, "busy"), 0);
        }
    }
    return !slots.usable && may_be_back ? (struct slot_count){1, 1} : slots;
}

/* A live job takes a free slot at once, so one that stays free is wanted by nobody. */
static bool measure_room(struct rejudge_run *run)
{
    struct rejudging *rejudging = run->rejudging;
    json_object *overview = console_view(rejudging->console, &(struct view){.kind = VIEW_OVERVIEW});
    struct slot_count slots = count_slots(overview);
    int64_t under_way = 0, waiting = 0;

    for (size_t i = 0; i < rejudging->count; i++) {
        under_way += is_under_way(&rejudging->items[i]);
        waiting += is_under_way(&rejudging->items[i]) && !rejudging->items[i].has_slot;
    }
    if (!cell_count(overview, "instances"))
        run->obstacle = "waiting, since no gateway is running";
    else if (json_has(json_member(overview, "control", json_type_object), CONTROL_PAUSED))
        run->obstacle = "waiting, since the pool is paused";
    else if (!slots.usable)
        run->obstacle = "waiting, since every backend is down or out of service";
    else
        run->obstacle = slots.free ? NULL : "waiting for room in the pool";
    run->room =
        run->obstacle ? 0 : MIN(MIN(slots.free, MAX_WAITING) - waiting, slots.usable - under_way);
    json_object_put(overview);
    return overview != NULL;
}

static size_t count_ended(const struct rejudging *rejudging)
{
    size_t count = 0;

    for (size_t i = 0; i < rejudging->count; i++)
        count += rejudging->items[i].stage == REJUDGE_ENDED;
    return count;
}

static void show_progress(struct rejudge_run *run, size_t ended)
{
    const struct rejudging *rejudging = run->rejudging;
    const char *label = run->away_since ? "waiting for the Server" : run->obstacle;

    for (size_t i = 0; i < rejudging->count; i++)
        if (!run->away_since && is_under_way(&rejudging->items[i]) && rejudging->items[i].is_held)
            label = NULL;
    label = label ? label : "rejudging";
    if (ended != run->shown_count || !text_equal(label, run->shown_label))
        progress_show(ended, rejudging->count, label);
    run->shown_count = ended;
    run->shown_label = label;
}

static bool take_steps(struct rejudge_run *run)
{
    struct rejudging *rejudging = run->rejudging;
    bool ok = look_in_history(run) && measure_room(run);

    for (size_t i = 0; ok && i < rejudging->count; i++) {
        struct rejudge *item = &rejudging->items[i];

        if (item->stage == REJUDGE_PLANNED && run->room-- > 0 && item->look_at <= clock_steady_ms())
            ok = begin_rejudge(run, item);
        else if (is_under_way(item) && !item->is_held && item->look_at <= clock_steady_ms())
            ok = look_on_server(run, item);
    }
    return ok;
}

bool rejudging_run(struct rejudging *rejudging)
{
    struct rejudge_run run = {.rejudging = rejudging, .error = &rejudging->console->error};
    size_t ended;
    bool ok;

    while ((ok = take_steps(&run)) && (ended = count_ended(rejudging)) < rejudging->count) {
        show_progress(&run, ended);
        ok = waiter_pause(rejudging->manager->waiter, POLL_MS, run.error);
        if (!ok)
            break;
    }
    progress_erase();
    return ok;
}

bool rejudging_finish(struct rejudging *rejudging)
{
    struct string_list ids = {0};

    for (size_t i = 0; i < rejudging->count; i++)
        if (rejudging->items[i].has_note)
            string_list_add(&ids, id_of(&rejudging->items[i]));

    bool ok = rejudges_remove(rejudging->console->client, &ids, &rejudging->console->error);
    string_list_clear(&ids);
    return ok;
}

void rejudging_clear(struct rejudging *rejudging)
{
    for (size_t i = 0; i < rejudging->count; i++) {
        json_object_put(rejudging->items[i].old);
        json_object_put(rejudging->items[i].new);
        free(rejudging->items[i].remark);
    }
    free(rejudging->items);
    free(rejudging->selection);
}
