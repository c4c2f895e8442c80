#include "tests/unit/problem/scratch.h"

#include <sys/statvfs.h>

static int64_t free_on_disk;

static int fake_fstatvfs(int fd, struct statvfs *disk)
{
    (void)fd;
    *disk = (struct statvfs){.f_frsize = 1, .f_bavail = (fsblkcnt_t)free_on_disk};
    return 0;
}

/* The launcher is no library, so its files are compiled here. */
#undef fail /* cmocka's */
#define fstatvfs fake_fstatvfs
// NOLINTBEGIN(bugprone-suspicious-include)
#include "adapters/qingdao/launcher/cache.c"
#include "adapters/shared/launcher/blake2b.c"
#include "adapters/shared/launcher/chacha20.c"
#include "adapters/shared/launcher/fail.c"
#include "adapters/shared/launcher/span.c"
// NOLINTEND(bugprone-suspicious-include)

static void add(const struct piece_cache *cache, const char *id, time_t used_at)
{
    static const uint8_t key[WIRE_KEY_BYTES];
    FILE *contents = tmpfile();

    assert_int_equal(ftruncate(fileno(contents), MIB), 0);
    cache->add(id, key, span_of_file(fileno(contents)));
    utimensat(cache_folder, id, (struct timespec[]){{used_at, 0}, {used_at, 0}}, 0);
    fclose(contents);
}

static bool has(const char *id)
{
    return faccessat(cache_folder, id, F_OK, 0) == 0;
}

static void it_leaves_the_reserve_to_the_runs(void **state)
{
    free_on_disk = CACHE_RESERVE_BYTES + MIB;
    const struct piece_cache *cache = cache_start(*state);

    add(cache, "older", 1);
    add(cache, "newer", 2);
    free_on_disk--;
    add(cache, "refused", 3);
    assert_true(has("older") && has("newer") && !has("refused"));

    free_on_disk = CACHE_RESERVE_BYTES + CACHE_INTAKE_BYTES - 1;
    cache_trim();
    assert_true(!has("older") && has("newer"));

    free_on_disk = CACHE_RESERVE_BYTES - 1;
    close(cache_folder);
    cache_start(*state);
    assert_false(has("newer"));
    close(cache_folder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {scratch_test(it_leaves_the_reserve_to_the_runs)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
