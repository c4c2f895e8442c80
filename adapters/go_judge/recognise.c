/* go-judge shows its configuration to anyone. Whether it has a token shows in any other call. */
#include "adapters/go_judge/go_judge.h"
#include "adapters/recogniser.h"

static bool read_config(const struct http_answer *answer, json_object *config,
                        struct sighting *sighting)
{
    json_object *runner = json_member(config, "runnerConfig", json_type_object);

    /* Each kind of cgroup measures a run differently. */
    buffer_add_text(&sighting->make, json_print(json_member(runner, "cgroupType", json_type_int)));
    return answer->status == 200 && runner;
}

static bool read_lock(const struct http_answer *answer, json_object *document,
                      struct sighting *sighting)
{
    (void)document;
    sighting->is_locked = answer->status == 401;
    return true;
}

const struct recogniser go_judge_recogniser = {
    .questions = {{"/config", .read = read_config}, {"/file/none", .read = read_lock}},
    .blanks = {{"token", .what = "the value of go-judge's -auth-token"}},
};
