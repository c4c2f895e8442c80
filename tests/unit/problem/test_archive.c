/* Limits, and whose fault a failure is. Malformed archives are tried on the whole program. */
#include "tests/unit/problem/scratch.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <zip.h>

#include "protocol/base/string_list.h"
#include "protocol/problem/archive.h"

static const struct archive_limits small = {
    .entries = 4, .file_bytes = 1000, .total_bytes = 2000, .ratio = 1000};

struct unpack_attempt {
    enum unpacking status;
    int64_t bytes;
    struct error error;
};

/* Each file holds `size` zero bytes. A name that ends in a slash is a folder. */
static void pack(const char *folder, const char *const *names, size_t size)
{
    char *path = xasprintf("%s/archive.zip", folder);
    char *zeros = xcalloc(size + 1, 1);
    zip_t *zip = zip_open(path, ZIP_CREATE | ZIP_TRUNCATE, NULL);

    for (const char *const *name = names; *name; name++) {
        size_t length = (*name)[strlen(*name) - 1] == '/' ? 0 : size;

        assert_true(zip_file_add(zip, *name, zip_source_buffer(zip, zeros, length, 0), 0) >= 0);
    }
    assert_int_equal(zip_close(zip), 0);
    free(zeros);
    free(path);
}

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

static struct unpack_attempt unpack(const char *folder, const struct archive_limits *limits)
{
    char *path = xasprintf("%s/archive.zip", folder);
    char *target = xasprintf("%s/out", folder);
    struct unpack_attempt attempt = {0};

    assert_true(file_remove_tree(target, &attempt.error));
    assert_true(file_make_folders(target, &attempt.error));
    attempt.status = archive_unpack(path, target, limits, &attempt.bytes, &attempt.error);
    free(target);
    free(path);
    return attempt;
}

static void assert_ends(const char *folder, const struct archive_limits *limits,
                        enum unpacking status, const char *reason)
{
    struct unpack_attempt attempt = unpack(folder, limits);

    assert_contains(attempt.error.text, reason);
    assert_int_equal(attempt.status, status);
}

static void an_archive_at_every_limit_unpacks_read_only(void **state)
{
    char *path = xasprintf("%s/out/a/b/c..d", (char *)*state);
    struct stat status;

    pack(*state, NAMES("./", "./a//b/c..d", "a/", "e"), 1000);
    struct unpack_attempt attempt = unpack(*state, &small);
    assert_int_equal(attempt.status, UNPACKING_DONE);
    assert_int_equal(attempt.bytes, 2000);
    assert_int_equal(stat(path, &status), 0);
    assert_int_equal(status.st_size, 1000);
    assert_int_equal(status.st_mode & 0333, 0);
    free(path);
}

static void one_step_past_a_limit_is_refused(void **state)
{
    struct archive_limits dense = small;

    pack(*state, NAMES("a", "b", "c", "d", "e/"), 1);
    assert_ends(*state, &small, UNPACKING_REFUSED, "too many entries; the limit is 4");
    pack(*state, NAMES("a/b/c/d/e/f"), 1);
    assert_ends(*state, &small, UNPACKING_REFUSED, "too many folders; the limit is 4");
    pack(*state, NAMES("a"), 1001);
    assert_ends(*state, &small, UNPACKING_REFUSED, "a has 1001 bytes");
    pack(*state, NAMES("a", "b", "c"), 667);
    assert_ends(*state, &small, UNPACKING_REFUSED, "more than the 2000 bytes allowed");
    pack(*state, NAMES("a"), 1000);
    dense.ratio = 10;
    assert_ends(*state, &dense, UNPACKING_REFUSED, "and the limit is 10");
}

static void the_longest_names_fit_the_budget_for_the_list(void **state)
{
    struct archive_limits limits = {.entries = 2000, .ratio = 1};
    struct string_list names = {0};

    for (int i = 0; i < limits.entries; i++)
        string_list_printf(&names, "%0255d", i);
    pack(*state, (const char *const *)names.items, 0);
    assert_int_equal(unpack(*state, &limits).status, UNPACKING_DONE);
    assert_ends(*state, &small, UNPACKING_REFUSED, "too many entries");
    string_list_clear(&names);
}

static void this_machines_trouble_is_not_the_archives_fault(void **state)
{
    struct rlimit usual;

    assert_ends(*state, &small, UNPACKING_FAILED, "cannot open");

    pack(*state, NAMES("a"), 1000);
    signal(SIGXFSZ, SIG_IGN);
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){10, usual.rlim_max}), 0);
    struct unpack_attempt attempt = unpack(*state, &small);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_int_equal(attempt.status, UNPACKING_FAILED);
    assert_contains(attempt.error.text, "cannot write a");
}

static void a_damaged_byte_is_never_this_machines_fault(void **state)
{
    char *path = xasprintf("%s/archive.zip", (char *)*state);
    struct buffer whole = {0};
    struct error error;
    size_t refusals = 0;

    pack(*state, NAMES("a/b", "c"), 500);
    assert_true(file_read(path, MIB, &whole, &error));
    for (size_t at = 0; at < whole.length; at++) {
        whole.data[at] = (char)~whole.data[at];
        assert_true(file_write(path, whole.data, whole.length, &error));
        whole.data[at] = (char)~whole.data[at];

        struct unpack_attempt attempt = unpack(*state, &small);
        assert_int_not_equal(attempt.status, UNPACKING_FAILED);
        refusals += attempt.status == UNPACKING_REFUSED;
    }
    assert_true(refusals > 0);
    buffer_clear(&whole);
    free(path);
}

static void names_are_checked(void **state)
{
    static const char *const refusals[][2] = {
        {"", "empty"},        {"..", "\"..\"; make"}, {"a/../b", "\"..\"; make"},
        {"a/..", "leaves"},   {"/a", "absolute"},     {"a\\b", "backslash"},
        {"a b", "rename it"}, {"C:/a", "rename it"},  {"a\nb", "\"a\\nb\""},
    };
    char *too_long = xasprintf("%0256d", 0);
    struct error error;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(refusals); i++) {
        assert_false(archive_check_name(refusals[i][0], &error));
        assert_contains(error.text, refusals[i][1]);
    }
    assert_false(archive_check_name(too_long, &error));
    assert_contains(error.text, "longer than 255 bytes");
    assert_true(archive_check_name("..a/.../b..", &error));
    free(too_long);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(an_archive_at_every_limit_unpacks_read_only),
        scratch_test(one_step_past_a_limit_is_refused),
        scratch_test(the_longest_names_fit_the_budget_for_the_list),
        scratch_test(this_machines_trouble_is_not_the_archives_fault),
        scratch_test(a_damaged_byte_is_never_this_machines_fault),
        cmocka_unit_test(names_are_checked),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
