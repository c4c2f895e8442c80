#include "tests/unit/unit.h"

#include "gateway/jobs/story.h"

static void add_steps(struct story *story, int count)
{
    for (int i = 0; i < count; i++)
        story_add(story, (struct story_step){.state = "waiting", .note = "for a slot"});
}

/* Their count is what brings a job to rest that no replica can judge. */
static void a_long_story_keeps_its_hand_overs(void **state)
{
    struct story story = {0};
    json_object *facts = json_new_object();
    int64_t count;

    (void)state;
    json_set_string(facts, "handedBy", "first");
    add_steps(&story, 40);
    for (int i = 0; i < 20; i++) {
        story_add(&story, (struct story_step){"waiting", "handed over", NULL, facts});
        add_steps(&story, 3);
    }
    assert_true(story_last_handed(&story, "first", &count) > 0);
    assert_int_equal(count, 20);
    assert_int_equal(story.steps, 60);

    for (int i = 0; i < 100; i++)
        story_add(&story, (struct story_step){"waiting", "handed over", NULL, facts});
    assert_int_equal(story.steps, 60);
    json_object_put(facts);
    story_clear(&story);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_long_story_keeps_its_hand_overs)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
