#include "gateway/evaluate/runs.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "protocol/base/file.h"
#include "protocol/base/sha256.h"

static const char *own(struct runs *runs, char *path)
{
    string_list_add(&runs->paths, path);
    free(path);
    return runs->paths.items[runs->paths.count - 1];
}

static void begin(struct runs *runs, const char *folder, size_t count)
{
    *runs =
        (struct runs){.execution = {.runs = xcalloc(count, sizeof(struct run)), .run_count = count},
                      .tests = xcalloc(count, sizeof *runs->tests)};
    runs->execution.folder = own(runs, xasprintf("%s/call", folder));
}

static struct program program_on(const struct member *member, const struct planned_program *planned)
{
    const struct backend_language *on_backend =
        member_language(member, planned->language->id)->config;

    return (struct program){.language = on_backend->language,
                            .on_backend = on_backend,
                            .source_path = planned->source_path};
}

/* Its build is shared by all jobs on the package, and by the like machines of a group. */
static struct program trusted_program(struct runs *runs, const struct sheet *sheet,
                                      const struct member *member)
{
    const struct planned_program *planned = &sheet->plan->checker;
    struct program program = program_on(member, planned);

    program.trusted = true;
    if (sheet->builds_folder && member->backend->keeps_builds) {
        char *key = xasprintf("%s %s %s %s", member->config->adapter->name, member->config->group,
                              planned->language->id, planned->origin);

        program.build_path =
            own(runs, xasprintf("%s/%s", sheet->builds_folder, sha256_of(key, strlen(key)).hex));
        free(key);
    }
    return program;
}

/* With an interactor a test need not have its files, and with a checker not the expected output. */
static void add_file(struct run *run, char *path)
{
    string_list_add(&run->argv, path);
    if (file_size(path) >= 0)
        string_list_add(&run->files, path);
    free(path);
}

static void describe_judging(struct run *run, const struct package *package, size_t test,
                             const char *second_argument)
{
    run->id = package->tests[test].name;
    run->limits = CHECKER_LIMITS;
    run->expected_bytes = -1;
    add_file(run, package_test_path(package, test, "in"));
    add_file(run, xstrdup(second_argument));
    add_file(run, package_test_path(package, test, "out"));
    string_list_printf(&run->env, "AJ_TEST=%s", run->id);
    string_list_printf(&run->env, "AJ_GROUP=%lld",
                       (long long)package->groups[package->tests[test].group].number);
}

static void describe_solving(struct runs *runs, struct run *run, const struct sheet *sheet,
                             size_t test, const char *folder)
{
    const struct package *package = sheet->plan->package;
    const char *output_path = own(runs, xasprintf("%s/%s.stdout", folder, run->id));

    if (sheet_is_interactive(sheet)) {
        run->expected_bytes = -1;
        run->interactor = xcalloc(1, sizeof *run->interactor);
        run->interactor->stdout_path = output_path;
        describe_judging(run->interactor, package, test, output_path);
        return;
    }
    char *expected_path = package_test_path(package, test, "out");
    run->stdin_path = own(runs, package_test_path(package, test, "in"));
    run->stdout_path = output_path;
    run->expected_bytes = file_size(expected_path);
    free(expected_path);
}

void runs_of_solution(struct runs *runs, const struct sheet *sheet, const struct attempt *attempt,
                      const char *folder, const char *build_path, const size_t *tests, size_t count)
{
    const struct plan *plan = sheet->plan;
    const struct member *member = attempt->member;

    begin(runs, folder, count);
    runs->execution.program = program_on(member, &plan->solution);
    runs->execution.program.build_path = build_path;
    if (sheet_is_interactive(sheet)) {
        runs->interactor = trusted_program(runs, sheet, member);
        runs->execution.interactor = &runs->interactor;
    }
    for (size_t i = 0; i < count; i++) {
        struct run *run = &runs->execution.runs[i];

        runs->tests[i] = tests[i];
        run->id = plan->package->tests[tests[i]].name;
        run->limits = package_test_limits(plan->package, tests[i], plan->solution.language);
        run->limits.time_ms =
            MAX(llround((double)run->limits.time_ms * member->config->time_factor), 1);
        describe_solving(runs, run, sheet, tests[i], folder);
    }
}

void runs_of_checker(struct runs *runs, const struct sheet *sheet, const struct attempt *attempt,
                     const char *folder)
{
    const struct package *package = sheet->plan->package;

    begin(runs, folder, package->test_count);
    runs->execution.program = trusted_program(runs, sheet, attempt->member);
    for (size_t test = 0; test < package->test_count; test++) {
        struct run *run = &runs->execution.runs[test];

        runs->tests[test] = test;
        describe_judging(run, package, test, sheet->rows[test].output_path);
        run->stdin_path = sheet->plan->empty_path;
        run->stdout_path = own(runs, xasprintf("%s/%s.answer", folder, run->id));
    }
}

static void run_clear(struct run *run)
{
    string_list_clear(&run->argv);
    string_list_clear(&run->files);
    string_list_clear(&run->env);
    if (run->interactor)
        run_clear(run->interactor);
    free(run->interactor);
}

static void program_clear(struct program *program)
{
    free(program->build_log);
    free(program->compiler);
}

void runs_clear(struct runs *runs)
{
    for (size_t i = 0; i < runs->execution.run_count; i++)
        run_clear(&runs->execution.runs[i]);
    free(runs->execution.runs);
    program_clear(&runs->execution.program);
    program_clear(&runs->interactor);
    free(runs->tests);
    string_list_clear(&runs->paths);
}

struct run_result runs_even_out(const struct run *run, double time_factor, int64_t limit_ms)
{
    struct run_result result = run->result;
    int64_t time_ms = llround((double)result.time_ms / time_factor);

    result.time_ms =
        result.time_ms > run->limits.time_ms ? MAX(time_ms, limit_ms + 1) : MIN(time_ms, limit_ms);
    return result;
}
