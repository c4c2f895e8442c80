/* A JudgeServer takes only POST, and answers nothing without its token but a refusal. */
#include "adapters/qingdao/qingdao.h"
#include "adapters/recogniser.h"
#include "protocol/base/text.h"

static bool read_refusal(const struct http_answer *answer, json_object *envelope,
                         struct sighting *sighting)
{
    (void)sighting;
    return answer->status == 200 &&
           text_equal(json_member_string(envelope, "err"), "TokenVerificationFailed");
}

const struct recogniser qingdao_recogniser = {
    .questions = {{"/ping", .json = "{}", .read = read_refusal}},
    .blanks = {{"token", .what = "the JudgeServer's TOKEN"}},
};
