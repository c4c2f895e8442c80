/* Whatever is done to a scratch folder, it must answer as an ordinary folder does. */
#include "tests/unit/unit.h"

#include <string.h>
#include <unistd.h>

#include "protocol/base/file.h"
#include "protocol/base/scratch.h"
#include "protocol/base/string_list.h"

#define NAMES 6

static struct error error;
static char bytes[3 * SCRATCH_FILE_BYTES];

struct path {
    char text[512];
};

static struct path path_of(const char *folder, int name)
{
    struct path path;

    snprintf(path.text, sizeof path.text, "%s/%s/%d", folder, name % 2 ? "a" : "ab", name);
    return path;
}

static void make_folders(const char *folder)
{
    for (int name = 0; name < 2; name++) {
        struct path path = path_of(folder, name);

        *strrchr(path.text, '/') = '\0';
        assert_true(file_make_folders(path.text, &error));
    }
}

static void write_in_pieces(const char *path, const char *mode, size_t length)
{
    FILE *file = file_open(path, mode);

    assert_non_null(file);
    assert_int_equal(fwrite(bytes + 1, 1, length / 3, file), length / 3);
    assert_int_equal(fwrite(bytes, 1, length - length / 3, file), length - length / 3);
    assert_int_equal(fclose(file), 0);
}

/* The same seed takes the same step. */
static bool take_step(const char *folder, unsigned seed)
{
    static const size_t lengths[] = {0, 1, 9000, SCRATCH_FILE_BYTES, SCRATCH_FILE_BYTES + 1};
    struct path path = path_of(folder, rand_r(&seed) % NAMES);
    struct path other = path_of(folder, rand_r(&seed) % NAMES);
    size_t length = lengths[(size_t)rand_r(&seed) % COUNT_OF(lengths)];
    int step = rand_r(&seed) % 100;

    if (step < 25)
        return file_write(path.text, bytes + rand_r(&seed) % 100, length, &error);
    if (step < 55) {
        write_in_pieces(path.text, step < 50 ? "we" : "ae", length);
    } else if (step < 80) {
        return file_rename(path.text, other.text);
    } else if (step < 94) {
        file_remove(path.text);
    } else if (step < 99) {
        *strrchr(path.text, '/') = '\0';
        assert_true(file_remove_tree(path.text, &error));
        make_folders(folder);
    }
    return step < 99 || scratch_move_to_disk(path.text, &error);
}

static void assert_same_file(const char *path, const char *plain_path)
{
    struct buffer found = {0}, due = {0};
    bool exists = file_read(plain_path, SIZE_MAX, &due, &error);
    FILE *file = file_open(path, "re");

    assert_int_equal(file_size(path), file_size(plain_path));
    assert_int_equal(file_read(path, SIZE_MAX, &found, &error), exists);
    assert_int_equal(file != NULL, exists);
    assert_int_equal(found.length, due.length);
    assert_int_equal(memcmp(buffer_text(&found), buffer_text(&due), due.length), 0);
    if (file) {
        size_t half = due.length / 2;

        assert_int_equal(fseeko(file, (off_t)half, SEEK_SET), 0);
        assert_int_equal(fread(found.data, 1, due.length + 1, file), due.length - half);
        assert_int_equal(memcmp(found.data, due.data + half, due.length - half), 0);
        fclose(file);
    }
    buffer_clear(&found);
    buffer_clear(&due);
}

static void it_behaves_as_an_ordinary_folder(void **parent)
{
    for (unsigned seed = 1; seed <= 30; seed++) {
        char *scratch = scratch_new_folder(*parent, "job");
        char *plain = file_make_unique_folder(*parent, "plain", &error);

        make_folders(scratch);
        make_folders(plain);
        for (unsigned step = 0, chance = seed; step < 60; step++) {
            unsigned step_seed = (unsigned)rand_r(&chance);

            assert_int_equal(take_step(scratch, step_seed), take_step(plain, step_seed));
            for (int name = 0; name < NAMES; name++)
                assert_same_file(path_of(scratch, name).text, path_of(plain, name).text);
        }
        assert_true(file_remove_tree(scratch, &error));
        assert_int_not_equal(access(scratch, F_OK), 0);
        assert_int_equal(file_size(path_of(scratch, 0).text), -1);
        free(scratch);
        free(plain);
    }
}

static void the_oldest_folders_go_to_disk_unchanged(void **parent)
{
    size_t count = 2 * SCRATCH_BUDGET_BYTES / SCRATCH_FILE_BYTES, on_disk = 0;
    struct string_list folders = {0};
    struct stat before, after;

    for (size_t i = 0; i < count; i++) {
        char *folder = scratch_new_folder(*parent, "job");

        make_folders(folder);
        assert_true(file_write(path_of(folder, 0).text, bytes, SCRATCH_FILE_BYTES, &error));
        assert_int_not_equal(access(folder, F_OK), 0);
        if (i == 0)
            assert_true(scratch_stat(path_of(folder, 0).text, &before));
        string_list_add(&folders, folder);
        free(folder);
    }
    assert_int_equal(stat(path_of(folders.items[0], 0).text, &after), 0);
    assert_memory_equal(&before.st_mtim, &after.st_mtim, sizeof after.st_mtim);
    for (size_t i = 0; i < count; i++) {
        on_disk += access(folders.items[i], F_OK) == 0;
        assert_int_equal(file_size(path_of(folders.items[i], 0).text), SCRATCH_FILE_BYTES);
        assert_true(file_remove_tree(folders.items[i], &error));
    }
    assert_in_range(on_disk, count / 2, count / 2 + 2);
    string_list_clear(&folders);
}

static void a_disk_that_fails_loses_nothing(void **parent)
{
    char *blocked = xasprintf("%s/file", (char *)*parent);
    char *folder = scratch_new_folder(blocked, "job");

    assert_true(file_write(blocked, "", 0, &error));
    assert_true(file_write(path_of(folder, 0).text, "kept", 4, &error));
    assert_false(file_write(path_of(folder, 1).text, bytes, sizeof bytes, &error));
    assert_false(scratch_move_to_disk(folder, &error));
    assert_int_equal(file_size(path_of(folder, 0).text), 4);

    file_remove(blocked);
    assert_true(scratch_move_to_disk(folder, &error));
    assert_int_equal(access(path_of(folder, 0).text, R_OK), 0);
    free(folder);
    free(blocked);
}

static int make_parent(void **parent)
{
    unsigned seed = 1;

    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (char)rand_r(&seed);
    *parent = file_make_temporary_folder(&error);
    return *parent == NULL;
}

static int remove_parent(void **parent)
{
    bool ok = file_remove_tree(*parent, &error);

    free(*parent);
    return !ok;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_behaves_as_an_ordinary_folder),
        cmocka_unit_test(the_oldest_folders_go_to_disk_unchanged),
        cmocka_unit_test(a_disk_that_fails_loses_nothing),
    };

    return cmocka_run_group_tests(tests, make_parent, remove_parent);
}
