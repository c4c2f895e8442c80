#include "gateway/jobs/workspace.h"

#include <unistd.h>

#include "protocol/base/file.h"
#include "protocol/base/log.h"
#include "protocol/base/shortage.h"

static bool can_write_in(const char *folder, struct error *error)
{
    char *path = xasprintf("%s/.writable", folder);
    bool ok = file_make_folders(folder, error) && file_write(path, "\n", 1, error);

    unlink(path);
    free(path);
    return ok;
}

static bool check(const struct workspace *workspace, struct error *error)
{
    if (shortage_of_descriptors())
        return error_errno(error, "the gateway is short of descriptors");
    return can_write_in(workspace->work_folder, error) &&
           can_write_in(workspace->cache_folder, error);
}

const char *workspace_fault(struct workspace *workspace)
{
    if (clock_steady_ms() >= workspace->next_check_at) {
        bool was_usable = !*workspace->fault.text;

        workspace->fault = (struct error){0};
        bool is_usable = check(workspace, &workspace->fault);
        if (was_usable && !is_usable)
            log_warning("no job is claimed for now: %s", workspace->fault.text);
        else if (is_usable && !was_usable)
            log_info("jobs are claimed again");
        workspace->next_check_at = clock_steady_ms() + WORKSPACE_CHECK_MS;
    }
    return *workspace->fault.text ? workspace->fault.text : NULL;
}
