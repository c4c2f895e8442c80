#include "adapters/shared/launcher/confine.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "adapters/shared/launcher/fail.h"

#if defined(__x86_64__)
#define NATIVE_ARCHITECTURE AUDIT_ARCH_X86_64
#elif defined(__AARCH64EL__)
#define NATIVE_ARCHITECTURE AUDIT_ARCH_AARCH64
#else
#error "the launcher needs x86-64 or ARM64"
#endif

/* Newer than the headers of some machines, and the same on both architectures. */
enum {
    CALL_PIDFD_SEND_SIGNAL = 424,
    CALL_IO_URING_SETUP = 425,
    CALL_CLONE3 = 435,
    CALL_OPENAT2 = 437,
    CALL_FCHMODAT2 = 452,
    CALL_SETXATTRAT = 463,
    FIRST_X32_CALL = 0x40000000,
};

#define REFUSE (SECCOMP_RET_ERRNO | EPERM)
#define UNKNOWN_CALL (SECCOMP_RET_ERRNO | ENOSYS)
#define PRETEND (SECCOMP_RET_ERRNO | 0)
#define KILL SECCOMP_RET_KILL_PROCESS

/* The instructions of a filter. An argument is taken by its lower half, as the kernel takes these.
 */
#define LOAD(member) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, member))
#define ONLY_IF(test, value, count) BPF_JUMP(BPF_JMP | (test) | BPF_K, (uint32_t)(value), 0, count)
#define UNLESS(test, value, count) BPF_JUMP(BPF_JMP | (test) | BPF_K, (uint32_t)(value), count, 0)
#define ANSWER(action) BPF_STMT(BPF_RET | BPF_K, action)

#define ON_CALL(call, action) LOAD(nr), ONLY_IF(BPF_JEQ, call, 1), ANSWER(action)
#define ON_ARGUMENT(call, index, test, value, action) \
    LOAD(nr), ONLY_IF(BPF_JEQ, call, 3), LOAD(args[index]), ONLY_IF(test, value, 1), ANSWER(action)
#define ON_NO_ACCESS_MODE(call, index, action) \
    LOAD(nr), ONLY_IF(BPF_JEQ, call, 4), LOAD(args[index]), \
        BPF_STMT(BPF_ALU | BPF_AND | BPF_K, 3), ONLY_IF(BPF_JEQ, 3, 1), ANSWER(action)
#define ON_TARGET(call, pid) ON_ARGUMENT(call, 0, BPF_JEQ, pid, KILL)

static void install_filter(struct sock_filter *filter, size_t bytes)
{
    struct sock_fprog program = {(unsigned short)(bytes / sizeof *filter), filter};

    require(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0, "install a seccomp filter");
}

void confine_calls(pid_t launcher, pid_t launcher_group)
{
    /* clang-format off */
    struct sock_filter filter[] = {
        /* Other calling conventions have other numbers. */
        LOAD(arch), UNLESS(BPF_JEQ, NATIVE_ARCHITECTURE, 1), ANSWER(KILL),
        LOAD(nr), ONLY_IF(BPF_JGE, FIRST_X32_CALL, 1), ANSWER(KILL),

        /* The launcher is not to be stopped, killed or starved. */
        ON_TARGET(SYS_kill, launcher),
        ON_TARGET(SYS_kill, -launcher_group),
        ON_TARGET(SYS_kill, -1),
        ON_TARGET(SYS_tkill, launcher),
        ON_TARGET(SYS_tgkill, launcher),
        ON_TARGET(SYS_rt_sigqueueinfo, launcher),
        ON_TARGET(SYS_rt_tgsigqueueinfo, launcher),
        ON_TARGET(SYS_prlimit64, launcher),
        ON_CALL(CALL_PIDFD_SEND_SIGNAL, UNKNOWN_CALL),
        ON_ARGUMENT(SYS_fcntl, 1, BPF_JEQ, F_SETSIG, REFUSE),
        ON_CALL(SYS_ptrace, REFUSE),

        /* One signal to the group ends every process. */
        ON_CALL(SYS_setsid, REFUSE),
        ON_CALL(SYS_setpgid, REFUSE),

        /* The time of a child is lost if SIGCHLD is ignored, or if its namespace ends.
         * Node and Go set every signal's action as they start, and give up if that fails. */
        LOAD(nr), ONLY_IF(BPF_JEQ, SYS_rt_sigaction, 7),
            LOAD(args[0]), ONLY_IF(BPF_JEQ, SIGCHLD, 5),
            LOAD(args[1]), ONLY_IF(BPF_JEQ, 0, 2),
            BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[1]) + 4),
            UNLESS(BPF_JEQ, 0, 1), ANSWER(PRETEND),
        ON_ARGUMENT(SYS_clone, 0, BPF_JSET, CLONE_NEWUSER | CLONE_NEWPID, REFUSE),
        ON_CALL(CALL_CLONE3, UNKNOWN_CALL),
        ON_CALL(SYS_unshare, REFUSE),

        /* To open a file neither for reading nor for writing passes Landlock, and can empty it. */
#ifdef SYS_open
        ON_NO_ACCESS_MODE(SYS_open, 1, REFUSE),
#endif
        ON_NO_ACCESS_MODE(SYS_openat, 2, REFUSE),
        ON_CALL(CALL_OPENAT2, UNKNOWN_CALL),

        /* The network, which includes Jobe's own API. */
        ON_CALL(SYS_socket, REFUSE),
        ON_CALL(CALL_IO_URING_SETUP, UNKNOWN_CALL),

        /* Storage that the next run could find, or that is not resident memory. */
        ON_CALL(SYS_shmget, REFUSE),
        ON_CALL(SYS_semget, REFUSE),
        ON_CALL(SYS_msgget, REFUSE),
        ON_CALL(SYS_mq_open, REFUSE),
        ON_CALL(SYS_add_key, REFUSE),
        ON_CALL(SYS_keyctl, REFUSE),
        ON_CALL(SYS_memfd_create, UNKNOWN_CALL),

        ANSWER(SECCOMP_RET_ALLOW),
    };
    /* clang-format on */
    install_filter(filter, sizeof filter);
}

/* An access list, which is an extended attribute, sets the mode too. */
void confine_modes(void)
{
    /* clang-format off */
    struct sock_filter filter[] = {
#ifdef SYS_chmod
        ON_CALL(SYS_chmod, PRETEND),
#endif
        ON_CALL(SYS_fchmodat, PRETEND),
        ON_CALL(CALL_FCHMODAT2, PRETEND),
        ON_CALL(SYS_setxattr, PRETEND),
        ON_CALL(SYS_lsetxattr, PRETEND),
        ON_CALL(CALL_SETXATTRAT, PRETEND),
        ANSWER(SECCOMP_RET_ALLOW),
    };
    /* clang-format on */
    install_filter(filter, sizeof filter);
}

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
        require(syscall(CALL_ADD_RULE, ruleset, RULE_PATH_BENEATH, &rule, 0) == 0,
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
    require(ruleset >= 0, "create a Landlock ruleset");
    allow(ruleset, ".", MAY_DO_ALL);
    for (const char *const *folder = system_folders; *folder; folder++)
        allow(ruleset, *folder, MAY_READ | MAY_LIST | MAY_EXECUTE);
    for (const char *const *device = devices; *device; device++)
        allow(ruleset, *device, MAY_READ | MAY_WRITE);
    require(syscall(CALL_RESTRICT_SELF, ruleset, 0) == 0, "apply the Landlock rules");
}
