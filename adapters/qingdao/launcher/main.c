/* The launcher, which QingdaoU runs as a solution with one test. The test's input is a plan and its
 * output a sealed report (shared/launcher/wire.h).
 *
 *   launcher FOLDER THREADS CACHE   carries out the plan in FOLDER
 *   launcher FOLDER                 fails unless a task is kept from the files around its own */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "adapters/qingdao/launcher/cache.h"
#include "adapters/qingdao/launcher/guard.h"
#include "adapters/qingdao/launcher/room.h"
#include "adapters/shared/launcher/confine.h"
#include "adapters/shared/launcher/fail.h"
#include "adapters/shared/launcher/spawn.h"
#include "adapters/shared/launcher/task.h"
#include "adapters/shared/launcher/watch.h"

/* For the mark, the seal, and the heads of a run's record and the program's. */
#define FRAME_BYTES 1024

struct qingdao_launcher {
    struct launcher_plan plan;
    struct launcher_report report;
    int64_t started_ms;
    int64_t room; /* for the report, before it is encoded */
    bool has_new_program;
    bool is_out_of_room;
};

static void check_isolation(void)
{
    require(close(open("neighbour", O_WRONLY | O_CREAT | O_CLOEXEC, S_IRWXU)) == 0 &&
                mkdir("task", S_IRWXU) == 0 && chdir("task") == 0,
            "create a task's folder");
    guard_start(1);
    confine_files();
    errno = 0;
    require(open("../neighbour", O_RDONLY | O_CLOEXEC) < 0,
            "hide one job's files from another: keep QingdaoU's work folder at /judger");
}

static int64_t measure_room(void)
{
    struct rlimit file;

    require(getrlimit(RLIMIT_FSIZE, &file) == 0, "read the limit on files");
    return (int64_t)MIN(file.rlim_cur / 4 * 3, ROOM_FULL_BYTES);
}

/* What the report would hold if it ended now. */
static int64_t used_room(const struct qingdao_launcher *launch)
{
    return launch->report.length +
           (launch->has_new_program ? launch->plan.program.contents.length : 0);
}

static int64_t free_room(const struct qingdao_launcher *launch)
{
    return launch->room - used_room(launch) - FRAME_BYTES;
}

/* A compiler's driver reports the signal of its linker in words. */
static bool met_file_limit(const struct record *record, struct span messages)
{
    char text[16384] = "";

    messages.offset = MAX(messages.length - (int64_t)sizeof text + 1, 0);
    messages.length -= messages.offset;
    span_take(&messages, (uint8_t *)text, sizeof text - 1);
    const char *signs[] = {strsignal(SIGXFSZ), strerror(EFBIG)};

    for (size_t i = 0; i < sizeof signs / sizeof *signs; i++)
        if (record->code != 0 && strcasestr(text, signs[i]))
            return true;
    return record->ending == ENDING_SIGNALLED && record->code == SIGXFSZ;
}

/* Reports a step, unless more room could have changed how it ended. */
static void conclude(struct qingdao_launcher *launch, struct record record, int bytes_fd,
                     bool was_cramped)
{
    launch->is_out_of_room = was_cramped && launch->room < ROOM_FULL_BYTES;
    if (!launch->is_out_of_room)
        report_add(&launch->report, record, span_of_file(bytes_fd));
    close(bytes_fd);
}

static void build(struct qingdao_launcher *launch)
{
    struct record record;
    int messages = span_new_file();
    bool built = task_build(&launch->plan, messages, &record);

    bool fits = record.whole_bytes + span_of_file(messages).length <= free_room(launch);
    conclude(launch, record, messages, !fits || met_file_limit(&record, span_of_file(messages)));
    launch->has_new_program = built && fits;
}

static void run(struct qingdao_launcher *launch, struct launcher_task task)
{
    int output = span_new_file();
    bool is_narrowed = task.limits.output_bytes > free_room(launch);

    require(!is_narrowed || launch->room < ROOM_FULL_BYTES, "make room for the largest output");
    task.limits.stored_bytes = free_room(launch);
    struct record record = task_run(&launch->plan, &task, output);
    bool filled_room = is_narrowed && record.whole_bytes == task.limits.stored_bytes;

    conclude(launch, record, output, filled_room || met_file_limit(&record, (struct span){0}));
}

static bool may_start_run(const struct qingdao_launcher *launch)
{
    return launch->report.length == 0 ||
           (used_room(launch) <= WIRE_FULL_BYTES &&
            watch_clock_ms() - launch->started_ms <= WIRE_LAST_START_MS);
}

static void carry_out(struct qingdao_launcher *launch)
{
    const struct launcher_plan *plan = &launch->plan;
    size_t started = 0;

    if (plan->needs_build) {
        build(launch);
        if (!launch->has_new_program)
            return;
    }
    while (started < plan->run_count && !launch->is_out_of_room && may_start_run(launch))
        run(launch, plan->runs[started++]);

    bool runs_again = plan->wants_program || started < plan->run_count || launch->is_out_of_room;
    if (runs_again && launch->has_new_program)
        report_add(&launch->report, (struct record){.kind = RECORD_PROGRAM},
                   plan->program.contents);
}

int main(int argc, char **argv)
{
    static struct qingdao_launcher launch;

    spawn_protect_launcher();
    require(argc > 1 && chdir(argv[1]) == 0, "enter the launcher's folder");
    require(confine_files_works(), "confine solutions without Landlock (Linux 5.13)");
    if (argc < 4) {
        check_isolation();
        return 0;
    }
    launch.room = measure_room();
    launch.report.fd = span_new_file();
    plan_read(&launch.plan, cache_start(argv[3]), &launch.report);
    guard_start(strtol(argv[2], NULL, 10));
    launch.started_ms = watch_clock_ms();

    bool pieces_are_sound = launch.report.length == 0;
    if (pieces_are_sound)
        carry_out(&launch);
    cache_trim(); /* last, since a task's peak of memory starts at the launcher's */
    report_send(&launch.report, launch.plan.key);
    return launch.is_out_of_room ? ROOM_EXHAUSTED : 0;
}
