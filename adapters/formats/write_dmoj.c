/* init.yml lists each test as a case of one point, outside any batch, so that DMOJ skips none. It
 * is JSON, which is YAML too, and nothing in it comes from the package but names of tests. */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "adapters/formats/writers.h"
#include "protocol/base/file.h"

#define FILE_MODE 0644

extern const char dmoj_grader_source[];

struct hosted_name dmoj_problem_name(const struct hosted_package *package)
{
    return hosted_name_make(package, dmoj_grader_source);
}

/* It is `text`, unless `from` names a file to copy. Another machine may read it after a crash. */
static bool add_file(const char *folder, const char *name, const char *from, const char *text,
                     struct error *error)
{
    char *path = xasprintf("%s/%s", folder, name);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, FILE_MODE);
    bool ok = fd >= 0 && fchmod(fd, FILE_MODE) == 0;

    if (ok && from)
        ok = file_copy_to(from, fd, error) && (fsync(fd) == 0 || error_errno(error, "%s", path));
    else if (!ok || !file_write_all(fd, text, strlen(text)) || fsync(fd) != 0)
        ok = error_errno(error, "cannot write %s", path);
    if (fd >= 0)
        close(fd);
    free(path);
    return ok;
}

static bool add_test_file(const char *folder, const struct hosted_test *test, const char *key,
                          const char *from, json_object *entry, struct error *error)
{
    if (!from)
        return true;
    char *name = xasprintf("%s.%s", test->name, key);
    bool ok = add_file(folder, name, from, "", error);

    json_set_string(entry, key, name);
    free(name);
    return ok;
}

static bool add_tests(const struct hosted_package *package, const char *folder, json_object *cases,
                      struct error *error)
{
    for (size_t i = 0; i < package->test_count; i++) {
        const struct hosted_test *test = &package->tests[i];
        json_object *entry = json_new_object();

        json_append(cases, entry);
        json_set_string(entry, "aj_test", test->name);
        json_set_int(entry, "aj_group", test->group);
        if (!add_test_file(folder, test, "in", test->input_path, entry, error) ||
            !add_test_file(folder, test, "out", test->answer_path, entry, error))
            return false;
    }
    return true;
}

bool dmoj_problem_write(const struct hosted_package *package, const char *folder,
                        struct error *error)
{
    const char *source = package->role ? package->program_language->family->file_name : NULL;
    json_object *settings = json_new_object(), *cases = json_new_array();

    json_set_string(settings, "custom_judge", "grader.py");
    json_set_bool(settings, "binary_data", true);
    json_set_int(settings, "points", 1);
    json_set_string(settings, "aj_role", package->role);
    json_set_string(settings, "aj_source", source);
    json_set(settings, "test_cases", cases);
    bool ok = add_tests(package, folder, cases, error) &&
              (!source || add_file(folder, source, package->program_path, "", error)) &&
              add_file(folder, "validator.py", NULL, validator_source, error) &&
              add_file(folder, "grader.py", NULL, dmoj_grader_source, error) &&
              add_file(folder, "init.yml", NULL, json_print(settings), error);

    json_object_put(settings);
    return ok;
}
