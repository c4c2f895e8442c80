#include "protocol/problem/package_warnings.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "protocol/base/file.h"
#include "protocol/base/text.h"

#define END_BYTES 4
#define CTRL_Z '\x1A'

struct file_ends {
    char first[END_BYTES];
    char last[END_BYTES];
    size_t length; /* of each; 0 if the file cannot be read, which judging will report */
};

static struct file_ends read_ends(const char *path)
{
    struct file_ends ends = {0};
    int64_t size = file_size(path);
    ssize_t length = MIN(size, END_BYTES);
    int fd = size > 0 ? open(path, O_RDONLY | O_CLOEXEC) : -1;

    if (fd < 0)
        return ends;
    if (pread(fd, ends.first, (size_t)length, 0) == length &&
        pread(fd, ends.last, (size_t)length, size - length) == length)
        ends.length = (size_t)length;
    close(fd);
    return ends;
}

/* Without its byte order mark, UTF-16 shows in that every other byte of ASCII text is 0. */
static bool is_utf16(const struct file_ends *ends)
{
    const char *bytes = ends->first;

    if (memcmp(bytes, "\xFF\xFE", 2) == 0 || memcmp(bytes, "\xFE\xFF", 2) == 0)
        return true;
    return ends->length == END_BYTES && !bytes[0] != !bytes[1] && !bytes[0] == !bytes[2] &&
           !bytes[1] == !bytes[3];
}

static bool ends_in_ctrl_z(const struct file_ends *ends)
{
    size_t length = ends->length;

    while (length > 0 && (ends->last[length - 1] == '\n' || ends->last[length - 1] == '\r'))
        length--;
    return length > 0 && ends->last[length - 1] == CTRL_Z;
}

static void check_contents(const char *folder, const char *file, struct string_list *warnings)
{
    char *path = xasprintf("%s/%s", folder, file);
    struct file_ends ends = read_ends(path);

    if (is_utf16(&ends))
        string_list_printf(warnings,
                           "tests/%s is UTF-16, which right programs neither read nor print; save "
                           "it as UTF-8 without a BOM",
                           file);
    if (text_bom_length(ends.first, ends.length))
        string_list_printf(warnings,
                           "tests/%s starts with a byte order mark, which counts as part of its "
                           "first token; save it as UTF-8 without a BOM",
                           file);
    if (ends_in_ctrl_z(&ends))
        string_list_printf(warnings,
                           "tests/%s ends in Ctrl-Z (byte 0x1A), which counts as part of its text; "
                           "remove that byte",
                           file);
    free(path);
}

static void check_name(const char *file, const char *test, const char *extension,
                       struct string_list *warnings)
{
    char *proper = xasprintf("%s%s", test, extension);

    if (!text_equal(file, proper))
        string_list_printf(
            warnings, "tests/%s is read as %s, but the official Runner %s; rename it", file, proper,
            text_equal(strrchr(file, '.'), extension) ? "refuses the package" : "skips it");
    free(proper);
}

static void name_unused_files(const char *folder, json_object *used, struct string_list *warnings)
{
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, alphasort);

    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;

        if (!text_equal(name, ".") && !text_equal(name, "..") && !json_has(used, name))
            string_list_printf(
                warnings, "tests/%s is not used; the files of a test are named as 1a.in and 1a.out",
                name);
        free(entries[i]);
    }
    free(entries);
}

/* A checker or a model solution may lie in tests/ too. */
static void note_program(const struct package *package, const struct package_program *program,
                         json_object *used)
{
    static const char folder[] = "tests/";
    const char *name = program->source_path ? package_program_name(package, program) : "";

    if (strncmp(name, folder, strlen(folder)) == 0)
        json_set_bool(used, name + strlen(folder), true);
}

void package_list_warnings(const struct package *package, struct string_list *warnings)
{
    char *folder = xasprintf("%s/tests", package->folder);
    json_object *used = json_new_object();

    for (size_t i = 0; i < package->test_count; i++) {
        const struct package_test *test = &package->tests[i];
        const char *const files[][2] = {{test->input_file, ".in"}, {test->output_file, ".out"}};

        for (size_t k = 0; k < COUNT_OF(files); k++) {
            if (!files[k][0])
                continue;
            check_name(files[k][0], test->name, files[k][1], warnings);
            check_contents(folder, files[k][0], warnings);
            json_set_bool(used, files[k][0], true);
        }
    }
    note_program(package, &package->checker, used);
    note_program(package, &package->interactor, used);
    for (size_t i = 0; i < package->model_count; i++)
        note_program(package, &package->models[i], used);
    name_unused_files(folder, used, warnings);
    json_object_put(used);
    free(folder);
}
