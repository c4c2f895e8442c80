/* A folder of problems in other systems' formats. Each part of the input is a file, and its first
 * line is the file's name. Whatever is not refused must give a package that loads. */
#include "adapters/formats/formats.h"

#include "adapters/formats/convert.h"
#include "adapters/formats/foreign_files.h"
#include "adapters/formats/html.h"
#include "protocol/base/file.h"
#include "protocol/problem/archive.h"
#include "tests/fuzz/support/invariants.h"

static void write_part(const char *folder, struct input part)
{
    struct input line = input_take_line(&part);
    char *name = xstrndup(line.bytes, line.length), *path = xasprintf("%s/%s", folder, name);
    char *parent = xstrndup(path, (size_t)(strrchr(path, '/') - path));
    struct error ignored;

    if (archive_check_name(name, &ignored) && file_make_folders(parent, &ignored))
        file_write(path, part.bytes, part.length, &ignored);
    free(parent);
    free(path);
    free(name);
}

static bool on_found(void *context, struct foreign_problem *problem)
{
    struct conversion conversion = convert_problem(problem);

    if (problem->statement_format == FOREIGN_HTML)
        free(html_to_markdown(foreign_text(problem, problem->statement)));
    if (problem->refusal) {
        check_sentence(problem->refusal);
        return true;
    }
    char *zip = scratch_path("package.zip"), *folder = scratch_folder("package");
    struct error error;
    int64_t bytes;

    problem->limits = (struct package_limits){SECOND_MS, MIB};
    bool is_unpacked =
        convert_write_package(&conversion, zip, &error) &&
        archive_unpack(zip, folder, &package_archive_limits, &bytes, &error) == UNPACKING_DONE;
    struct package *package = package_load(folder, STANDARD_IO_TYPE, NULL, &error);

    assert(is_unpacked);
    assert(package ? package->test_count == problem->test_count
                   : strstr(error.text, "timeMs") || strstr(error.text, "memoryBytes"));
    *(bool *)context = true;
    package_free(package);
    free(folder);
    free(zip);
    return true;
}

bool fuzz_one(struct input input)
{
    char *folder = scratch_folder("problems"), *scratch = scratch_folder("scratch");
    bool is_taken = false;
    struct problem_search search = {
        .scratch = scratch, .found = on_found, .context = &is_taken, .is_quiet = true, .known = 1};

    while (input.length)
        write_part(folder, input_take_part(&input));
    formats_search(&search, folder);
    assert(search.done > 0 && search.done == search.known);
    free(scratch);
    free(folder);
    return is_taken;
}
