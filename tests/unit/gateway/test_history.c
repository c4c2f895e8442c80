#include "tests/unit/unit.h"

#include "gateway/jobs/history.h"

static void add_steps(struct history *history, int count)
{
    for (int i = 0; i < count; i++)
        history_add(history, (struct history_step){.state = "waiting", .note = "for a slot"});
}

/* Their count is what brings a job to rest that no replica can judge. */
static void a_long_story_keeps_its_hand_overs(void **state)
{
    struct history history = {0};
    json_object *facts = json_new_object();
    int64_t count;

    (void)state;
    json_set_string(facts, "handedBy", "first");
    add_steps(&history, 40);
    for (int i = 0; i < 20; i++) {
        history_add(&history, (struct history_step){"waiting", "handed over", NULL, facts});
        add_steps(&history, 3);
    }
    assert_true(history_last_handed(&history, "first", &count) > 0);
    assert_int_equal(count, 20);
    assert_int_equal(history.steps, 60);

    for (int i = 0; i < 100; i++)
        history_add(&history, (struct history_step){"waiting", "handed over", NULL, facts});
    assert_int_equal(history.steps, 60);
    json_object_put(facts);
    history_clear(&history);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_long_story_keeps_its_hand_overs)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
