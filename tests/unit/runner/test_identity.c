#include "tests/unit/problem/scratch.h"

#include <pthread.h>

#include "protocol/runner/identity.h"

#define REPLICAS 8
#define ROUNDS 10

struct replica {
    pthread_t thread;
    pthread_barrier_t *start;
    const char *path;
    struct identity identity;
    bool has_key;
};

static void *start_replica(void *context)
{
    struct replica *replica = context;
    struct error error;

    pthread_barrier_wait(replica->start);
    replica->has_key = identity_read_or_create(&replica->identity, replica->path, &error);
    return NULL;
}

static void start_together(const char *path)
{
    struct replica replicas[REPLICAS];
    pthread_barrier_t start;

    pthread_barrier_init(&start, NULL, REPLICAS);
    for (size_t i = 0; i < REPLICAS; i++) {
        replicas[i] = (struct replica){.start = &start, .path = path};
        assert_int_equal(pthread_create(&replicas[i].thread, NULL, start_replica, &replicas[i]), 0);
    }
    for (size_t i = 0; i < REPLICAS; i++)
        pthread_join(replicas[i].thread, NULL);
    pthread_barrier_destroy(&start);

    for (size_t i = 0; i < REPLICAS; i++) {
        assert_true(replicas[i].has_key);
        assert_string_equal(replicas[i].identity.fingerprint.hex,
                            replicas[0].identity.fingerprint.hex);
    }
}

static void replicas_that_start_together_get_one_key(void **state)
{
    assert_true(sodium_init() >= 0);
    for (int round = 0; round < ROUNDS; round++) {
        char *path = xasprintf("%s/%d.key", (char *)*state, round);

        start_together(path);
        free(path);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {scratch_test(replicas_that_start_together_get_one_key)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
