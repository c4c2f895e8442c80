#include "adapters/ejudge/status.h"

#include "protocol/base/text.h"

const struct ejudge_status ejudge_statuses[] = {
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
const size_t ejudge_status_count = COUNT_OF(ejudge_statuses);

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
