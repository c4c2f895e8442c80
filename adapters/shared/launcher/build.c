#include "adapters/shared/launcher/build.h"

#include "adapters/shared/launcher/folder.h"
#include "adapters/shared/launcher/watch.h"

bool build_program(struct plan *plan, int messages_fd, struct record *record)
{
    struct folder folder = folder_new(&plan->build);

    *record = watch_task(&plan->build, folder.path, messages_fd);
    bool built = record->ending == ENDING_EXITED && record->code == 0;

    if (built)
        plan->program.contents = folder_take(&folder, plan->program.name);
    folder_remove(&folder);
    record->kind = RECORD_BUILD;
    record->whole_bytes = plan->program.contents.length;
    return built;
}
