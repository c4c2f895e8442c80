#include "adapters/ejudge/runs.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "protocol/base/http.h"
#include "protocol/base/text.h"

static const struct ejudge_status ejudge_statuses[] = {
    {0, "OK", STATUS_VERDICT, REASON_NONE, NULL},
    {16, "PR", STATUS_VERDICT, REASON_NONE, NULL}, /* it passed, and awaits a review */
    {1, "CE", STATUS_VERDICT, REASON_COMPILATION_ERROR, NULL},
    {14, "SV", STATUS_VERDICT, REASON_COMPILATION_ERROR, "Coding style violation"},
    {2, "RT", STATUS_VERDICT, REASON_RUNTIME_ERROR, NULL},
    {13, "SE", STATUS_VERDICT, REASON_RUNTIME_ERROR, "Security violation"},
    {19, "SY", STATUS_VERDICT, REASON_RUNTIME_ERROR, "Synchronisation error"},
    {3, "TL", STATUS_VERDICT, REASON_TIME_LIMIT, NULL},
    {15, "WT", STATUS_VERDICT, REASON_TIME_LIMIT, "Wall time limit exceeded"},
    {4, "PE", STATUS_VERDICT, REASON_WRONG_ANSWER, "Presentation error"},
    {5, "WA", STATUS_VERDICT, REASON_WRONG_ANSWER, NULL},
    {12, "ML", STATUS_VERDICT, REASON_MEMORY_LIMIT, NULL},
    {7, "PT", .kind = STATUS_PARTIAL},
    {18, "SK", .kind = STATUS_SKIPPED},

    {8, "AC", .kind = STATUS_WAITING}, /* accepted for testing, which is still to come */
    {11, "PD", .kind = STATUS_WAITING},
    {95, NULL, .kind = STATUS_WAITING}, /* a full rejudge is asked for */
    {96, "RU", .kind = STATUS_WAITING},
    {97, "CD", .kind = STATUS_WAITING},
    {98, "CG", .kind = STATUS_WAITING},
    {99, "AV", .kind = STATUS_WAITING},

    {6, "CF", STATUS_NO_VERDICT,
     .note = "the check failed, by a fault of the problem or of ejudge"},
    {9, "IG", STATUS_NO_VERDICT, .note = "a judge has ignored it"},
    {10, "DQ", STATUS_NO_VERDICT, .note = "a judge has disqualified it"},
    {17, "RJ", STATUS_NO_VERDICT, .note = "a judge has rejected it"},
    {23, "SM", STATUS_NO_VERDICT, .note = "a judge has summoned its author"},
};
static const size_t ejudge_status_count = COUNT_OF(ejudge_statuses);

const struct ejudge_status *ejudge_status_by_code(int64_t code)
{
    for (size_t i = 0; i < ejudge_status_count; i++)
        if (ejudge_statuses[i].code == code)
            return &ejudge_statuses[i];
    return NULL;
}

const struct ejudge_status *ejudge_status_by_letters(const char *letters)
{
    for (size_t i = 0; letters && i < ejudge_status_count; i++)
        if (text_equal(ejudge_statuses[i].letters, letters))
            return &ejudge_statuses[i];
    return NULL;
}

enum field {
    FIELD_SCORE = 1 << 15,
    FIELD_STATUS = 1 << 18,
    FIELD_UUID = 1 << 24,
    FIELD_EXT_USER = 1 << 30,
};

/* ejudge tries the filter on every run of the contest, and recurses over it. As a search tree it
 * costs each run a logarithm of steps and of stack, and consecutive ids are one term. */
static void add_tree(struct buffer *filter, const int64_t *ids, size_t count)
{
    int64_t first = ids[0], last = ids[count - 1];

    buffer_printf(filter, "id>=%" PRId64 "&&id<=%" PRId64, first, last);
    if (last - first == (int64_t)count - 1)
        return;
    buffer_add_text(filter, "&&((");
    add_tree(filter, ids, count / 2);
    buffer_add_text(filter, ")||(");
    add_tree(filter, ids + count / 2, count - count / 2);
    buffer_add_text(filter, "))");
}

char *runs_filter_ended(const int64_t *ids, size_t count)
{
    struct buffer filter = {0};

    add_tree(&filter, ids, count);
    for (size_t i = 0; i < ejudge_status_count; i++)
        if (ejudge_statuses[i].kind == STATUS_WAITING && ejudge_statuses[i].letters)
            buffer_printf(&filter, "&&status!=%s", ejudge_statuses[i].letters);
    return buffer_take(&filter);
}

char *runs_filter_marked(struct marker marker)
{
    return xasprintf("ext_user==\"%s\"", marker.text);
}

void runs_request(struct judge_call *call, char *filter, http_done_fn *done)
{
    char last[16], fields[16];

    snprintf(last, sizeof last, "%d", RUN_LIST_SIZE - 1);
    snprintf(fields, sizeof fields, "%d", FIELD_SCORE | FIELD_STATUS | FIELD_UUID | FIELD_EXT_USER);
    const struct http_part parts[] = {
        http_field_part("filter_expr", filter),
        http_field_part("first_run", "0"), /* positions among the matches */
        http_field_part("last_run", last),
        http_field_part("field_mask", fields),
    };

    ejudge_send(call, "judge/list-runs-json",
                (struct http_request){.parts = parts, .part_count = COUNT_OF(parts)}, done);
    free(filter);
}

static void copy_uuid(json_object *row, const char *name, char uuid[static 37])
{
    const char *text = json_member_string(row, name);

    if (text && text_is_made_of(text, "0123456789abcdef-", 36))
        snprintf(uuid, 37, "%s", text);
}

static bool read_run(json_object *row, struct ejudge_run *run)
{
    *run = (struct ejudge_run){0};
    copy_uuid(row, "run_uuid", run->uuid);
    copy_uuid(row, "ext_user", run->marker.text);
    if (!json_member_int(row, "raw_score", &run->score))
        run->score = -1;
    return json_member_int(row, "status", &run->status) &&
           json_member_int(row, "run_id", &run->id) && run->id >= 0 && run->id <= INT32_MAX;
}

static bool read_list(json_object *document, struct run_list *list, struct error *error)
{
    json_object *result = json_member(document, "result", json_type_object);
    json_object *rows = json_member(result, "runs", json_type_array);
    int64_t matched;

    if (!rows || !json_member_int(result, "filtered_runs", &matched) ||
        !json_member_int(result, "total_runs", &list->total) ||
        !json_member_int(document, "server_time", &list->judge_seconds) || list->judge_seconds < 0)
        return error_set(error, "the answer is not a list of runs");
    list->count = MIN(json_object_array_length(rows), RUN_LIST_SIZE);
    list->has_more = matched > (int64_t)list->count;
    if (list->has_more && list->count == 0)
        return error_set(error, "ejudge counts matching runs, and lists none");
    for (size_t i = 0; i < list->count; i++)
        if (!read_run(json_object_array_get_idx(rows, i), &list->runs[i]))
            return error_set(error, "a listed run has no id or no status");
    return true;
}

enum outcome runs_receive(struct judge_call *call, const struct http_answer *answer,
                          struct run_list *list, struct error *error)
{
    struct ejudge_reply reply = ejudge_receive(call, answer);

    if (reply.document && !read_list(reply.document, list, &reply.error))
        reply.outcome = OUTCOME_FAILED;
    *error = reply.error;
    return reply.outcome;
}

const struct ejudge_run *runs_find(const struct run_list *list, const struct ticket *ticket)
{
    struct marker marker = ticket_marker(ticket);

    for (size_t i = 0; i < list->count; i++)
        if (text_equal(list->runs[i].marker.text, marker.text))
            return &list->runs[i];
    return NULL;
}

void runs_remember(struct ticket *ticket, int64_t id)
{
    json_set_int(ticket->notes, "run", id);
    ticket->state = TICKET_PENDING;
}

int64_t runs_recall(const struct ticket *ticket)
{
    int64_t id;

    return json_member_int(ticket->notes, "run", &id) && id <= INT32_MAX ? id : -1;
}
