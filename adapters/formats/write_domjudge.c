/* A problem package in the legacy ICPC format, which DOMjudge 8 and 9 both import. Its validator is
 * programs/domjudge_run.py, which explains what an answer's file holds. */
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "adapters/formats/writers.h"
#include "adapters/shared/zip_writer.h"
#include "protocol/base/file.h"
#include "protocol/base/text.h"

#define VALIDATOR_FOLDER "output_validators/aj/"
#define OTHER_MEMBERS 7

extern const char domjudge_run_source[];

struct hosted_name domjudge_problem_name(const struct hosted_package *package,
                                         const struct domjudge_problem *problem)
{
    char *facts = xasprintf("%s\n%" PRId64 " %" PRId64 "\n%s", problem->contest, problem->time_ms,
                            problem->memory_mib, domjudge_run_source);
    struct hosted_name name = hosted_name_make(package, facts);

    free(facts);
    return name;
}

struct problem_zip {
    struct zip_member *members;
    size_t count;
    struct string_list texts; /* what the members point to */
};

/* Takes `text` over, and keeps it as long as the ZIP. */
static const char *keep(struct problem_zip *zip, char *text)
{
    string_list_add(&zip->texts, text);
    free(text);
    return zip->texts.items[zip->texts.count - 1];
}

static void add_text(struct problem_zip *zip, const char *name, const char *text)
{
    zip->members[zip->count++] = (struct zip_member){name, .bytes = text, .length = strlen(text)};
}

static void add_file(struct problem_zip *zip, const char *name, const char *path)
{
    zip->members[zip->count++] = (struct zip_member){name, .bytes = "", .path = path};
}

static bool write_answer(const struct hosted_test *test, const char *input_path, const char *path,
                         struct error *error)
{
    json_object *heading = json_new_object();
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    json_set_string(heading, "name", test->name);
    json_set_int(heading, "group", test->group);
    json_set_bool(heading, "hasAnswer", test->answer_path != NULL);
    if (input_path)
        json_set_int(heading, "inputBytes", file_size(input_path));
    char *line = xasprintf("%s\n", json_print(heading));
    bool ok = ((fd >= 0 && file_write_all(fd, line, strlen(line))) ||
               error_errno(error, "cannot write %s", path)) &&
              (!input_path || file_copy_to(input_path, fd, error)) &&
              (!test->answer_path || file_copy_to(test->answer_path, fd, error));

    if (fd >= 0)
        close(fd);
    free(line);
    json_object_put(heading);
    return ok;
}

/* DOMjudge orders tests by their names. */
static bool add_tests(struct problem_zip *zip, const struct hosted_package *package,
                      const char *folder, struct error *error)
{
    for (size_t i = 0; i < package->test_count; i++) {
        const struct hosted_test *test = &package->tests[i];
        const char *stem = keep(zip, xasprintf("data/secret/%05zu-%s", i + 1, test->name));
        const char *answer = keep(zip, xasprintf("%s/%zu.ans", folder, i));

        if (!write_answer(test, package->is_interactive ? test->input_path : NULL, answer, error))
            return false;
        add_file(zip, keep(zip, xasprintf("%s.in", stem)),
                 package->is_interactive ? NULL : test->input_path);
        add_file(zip, keep(zip, xasprintf("%s.ans", stem)), answer);
    }
    return true;
}

/* It never fails, since DOMjudge would then switch the problem off and give no verdict. The program
 * is built inside the chroot and runs outside it, which the language's -static allows. */
static char *make_build_script(const struct language *language)
{
    struct buffer script = {0};

    buffer_add_text(&script, "#!/bin/sh\n");
    if (language && !text_equal(language->family->name, "python")) {
        buffer_printf(&script, "%s -o program", language->tool);
        for (const char *const *flag = language->flags; *flag; flag++)
            buffer_printf(&script, " %s", *flag);
        buffer_printf(&script, " %s %s >compiler.txt 2>&1\n", language->family->file_name,
                      language->family->library ? language->family->library : "");
    }
    buffer_add_text(&script, "exit 0\n");
    return buffer_take(&script);
}

static void add_validator(struct problem_zip *zip, const struct hosted_package *package,
                          const struct domjudge_problem *problem)
{
    const char *source = package->role ? package->program_language->family->file_name : NULL;
    json_object *settings = json_new_object();

    json_set_string(settings, "role", package->role);
    json_set_string(settings, "source", source);
    json_set_int(settings, "solutionSeconds", run_wall_limit_ms(problem->time_ms) / SECOND_MS);
    add_text(zip, VALIDATOR_FOLDER "settings.json", keep(zip, xstrdup(json_print(settings))));
    add_text(zip, VALIDATOR_FOLDER "build",
             keep(zip, make_build_script(package->program_language)));
    add_text(zip, VALIDATOR_FOLDER "run", domjudge_run_source);
    add_text(zip, VALIDATOR_FOLDER "validator.py", validator_source);
    if (source)
        add_file(zip, keep(zip, xasprintf(VALIDATOR_FOLDER "%s", source)), package->program_path);
    json_object_put(settings);
}

bool domjudge_problem_write(const struct hosted_package *package,
                            const struct domjudge_problem *problem, const char *title,
                            const char *folder, struct error *error)
{
    struct problem_zip zip = {
        .members = xcalloc(2 * package->test_count + OTHER_MEMBERS, sizeof *zip.members)};

    add_text(&zip, "problem.yaml",
             keep(&zip, xasprintf("name: '%s'\nvalidation: custom%s\n"
                                  "limits: {memory: %" PRId64 ", output: %" PRId64 "}\n",
                                  title, package->is_interactive ? " interactive" : "",
                                  problem->memory_mib, RUN_OUTPUT_BYTES / MIB)));
    add_text(&zip, "domjudge-problem.ini",
             keep(&zip, xasprintf("timelimit = %.3f\n", (double)problem->time_ms / SECOND_MS)));
    add_validator(&zip, package, problem);
    const char *answers = keep(&zip, xasprintf("%s/answers", folder));
    struct error ignored;
    bool ok = file_make_folders(answers, error) && add_tests(&zip, package, answers, error) &&
              zip_writer_write(keep(&zip, xasprintf("%s/problem.zip", folder)), zip.members,
                               zip.count, error);

    file_remove_tree(answers, &ignored);
    string_list_clear(&zip.texts);
    free(zip.members);
    return ok;
}
