/* The launcher, which runs on the Jobe machine in place of a solution. It reads a plan, builds the
 * program if it must, carries out as many runs as one answer can hold, and sends a sealed report.
 *
 * It has the same Unix user as the solution. So before any of the participant's text is compiled or
 * run, it makes itself unreadable, and takes everything that Jobe put in its folder. Every user
 * of the machine can read that folder, so the report is enciphered. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "adapters/shared/launcher/chacha20.h"
#include "adapters/shared/launcher/confine.h"
#include "adapters/shared/launcher/fail.h"
#include "adapters/shared/launcher/spawn.h"
#include "adapters/shared/launcher/task.h"
#include "adapters/shared/launcher/watch.h"

#define JOBE_INPUT_FILE "prog.in"

struct jobe_launcher {
    struct launcher_plan plan;
    struct launcher_report report;
    int64_t started_ms;
    bool can_send_program; /* it was built here, and fits a window */
    bool output_remains;   /* of the last run, beyond its window */
};

static int take_piece(size_t number, const char *id)
{
    char name[32];

    (void)id;
    snprintf(name, sizeof name, WIRE_PIECE_NAME, number);
    int fd = open(name, O_RDONLY | O_CLOEXEC);
    require(fd >= 0 && unlink(name) == 0, "take a file that Jobe was to provide");
    return fd;
}

static bool build(struct jobe_launcher *launch)
{
    struct record record;
    int messages = span_new_file();
    bool built = task_build(&launch->plan, messages, &record);

    report_add(&launch->report, record, span_of_file(messages));
    close(messages);
    launch->can_send_program = built && record.whole_bytes <= WIRE_WINDOW_BYTES;
    return built;
}

static void run(struct jobe_launcher *launch, const struct launcher_task *task)
{
    int output = span_new_file();
    struct record record = task_run(&launch->plan, task, output);
    struct span whole = span_of_file(output);
    int64_t rest = MAX(whole.length - task->skip_bytes, 0);

    launch->output_remains = rest > WIRE_WINDOW_BYTES;
    if (launch->output_remains)
        span_digest(whole, NULL, record.whole_digest);
    report_add(&launch->report, record,
               (struct span){output, task->skip_bytes, MIN(rest, WIRE_WINDOW_BYTES)});
    close(output);
}

static bool may_start_run(const struct jobe_launcher *launch, size_t runs_done)
{
    int64_t reserved = launch->can_send_program ? launch->plan.program.contents.length : 0;

    if (runs_done == 0 && !launch->can_send_program)
        return true; /* or the request would have achieved nothing */
    if (runs_done > 0 && !confine_files_works())
        return false; /* only the end of the request clears what a run left in /tmp */
    return launch->report.length + reserved <= WIRE_FULL_BYTES &&
           watch_clock_ms() - launch->started_ms <= WIRE_LAST_START_MS;
}

static void carry_out(struct jobe_launcher *launch)
{
    const struct launcher_plan *plan = &launch->plan;
    size_t done = 0;

    if (plan->needs_build && !build(launch))
        return;
    while (done < plan->run_count && may_start_run(launch, done))
        run(launch, &plan->runs[done++]);

    bool is_needed = plan->wants_program || done < plan->run_count || launch->output_remains;
    if (is_needed && launch->can_send_program)
        report_add(&launch->report, (struct record){.kind = RECORD_PROGRAM},
                   plan->program.contents);
}

int main(int argc, char **argv)
{
    static struct jobe_launcher launch;

    if (argc == 2 && strcmp(argv[1], "--describe") == 0) {
        puts(confine_files_works() ? WIRE_CONFINES_FILES " yes" : "");
        return 0;
    }
    spawn_protect_launcher();
    require(unlink(argv[0]) == 0 && (unlink(JOBE_INPUT_FILE) == 0 || errno == ENOENT),
            "remove the launcher and its plan");
    launch.started_ms = watch_clock_ms();
    launch.report.fd = span_new_file();
    plan_read(&launch.plan, &(struct piece_cache){.open = take_piece}, &launch.report);

    bool pieces_are_sound = launch.report.length == 0;
    if (pieces_are_sound)
        carry_out(&launch);
    struct span records = span_of_file(launch.report.fd);
    chacha20_apply(records, launch.plan.key, records, NULL);
    report_send(&launch.report, launch.plan.key);
    return 0;
}
