#include "adapters/qingdao/api.h"
#include "adapters/qingdao/assignment.h"
#include "adapters/shared/report_reader.h"

static void read_answer(void *payload)
{
    struct assignment *assignment = payload;
    struct buffer rest = {0};
    char *output =
        report_extract(assignment->answer_path, assignment->report_path, &rest, &assignment->error)
            ? qingdao_read_output(&rest, &assignment->is_out_of_room, &assignment->error)
            : NULL;

    assignment->ok = output && assignment_read_report(assignment);
    free(output);
    buffer_clear(&rest);
}

const struct work_type assignment_read_answer = {read_answer, assignment_release};
