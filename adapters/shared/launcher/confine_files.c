#include "adapters/shared/launcher/confine.h"

#include <fcntl.h>
#include <stdint.h>
#include <unistd.h>

#include "adapters/shared/launcher/need.h"

/* Landlock's first version, spelled out because a machine's headers can be older than its kernel.
 */
enum {
    CALL_CREATE_RULESET = 444,
    CALL_ADD_RULE = 445,
    CALL_RESTRICT_SELF = 446,
    ASK_FOR_VERSION = 1,
    RULE_PATH_BENEATH = 1,

    MAY_EXECUTE = 1 << 0,
    MAY_WRITE = 1 << 1,
    MAY_READ = 1 << 2,
    MAY_LIST = 1 << 3,
    MAY_DO_ALL = (1 << 13) - 1,
};

struct __attribute__((packed)) path_rule {
    uint64_t rights;
    int32_t fd;
};

static const char *const system_folders[] = {"/bin",  "/etc",  "/lib", "/lib64", "/opt",
                                             "/proc", "/sbin", "/sys", "/usr",   NULL};
static const char *const devices[] = {"/dev/null", "/dev/random", "/dev/urandom", "/dev/zero",
                                      NULL};

static void allow(long ruleset, const char *path, uint64_t rights)
{
    struct path_rule rule = {rights, open(path, O_PATH | O_CLOEXEC)};

    if (rule.fd >= 0)
        need(syscall(CALL_ADD_RULE, ruleset, RULE_PATH_BENEATH, &rule, 0) == 0,
             "add a Landlock rule");
}

bool confine_files_works(void)
{
    return syscall(CALL_CREATE_RULESET, NULL, 0L, ASK_FOR_VERSION) > 0;
}

void confine_files(void)
{
    uint64_t restricted = MAY_DO_ALL;

    if (!confine_files_works())
        return;
    long ruleset = syscall(CALL_CREATE_RULESET, &restricted, sizeof restricted, 0);
    need(ruleset >= 0, "create a Landlock ruleset");
    allow(ruleset, ".", MAY_DO_ALL);
    for (const char *const *folder = system_folders; *folder; folder++)
        allow(ruleset, *folder, MAY_READ | MAY_LIST | MAY_EXECUTE);
    for (const char *const *device = devices; *device; device++)
        allow(ruleset, *device, MAY_READ | MAY_WRITE);
    need(syscall(CALL_RESTRICT_SELF, ruleset, 0) == 0, "apply the Landlock rules");
}
