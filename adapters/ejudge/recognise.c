/* ejudge answers in JSON only if a key is offered, so it is offered an empty one to refuse. */
#include "adapters/ejudge/ejudge.h"
#include "adapters/recogniser.h"

static bool read_refusal(const struct http_answer *answer, json_object *document,
                         struct sighting *sighting)
{
    (void)answer;
    (void)sighting;
    return json_has(document, "server_time") &&
           json_member_string(json_member(document, "error", json_type_object), "symbol");
}

const struct recogniser ejudge_recogniser = {
    .pages = {"/cgi-bin/", "/ej/"},
    .questions = {{"/ej/api/v1/judge/contest-status-json?contest_id=1",
                   .header = "Authorization: Bearer AQAA", .read = read_refusal}},
    .blanks = {{"token", .what = "the token of an API key with the role judge"},
               {"contest", .what = "the contest's number", .parameter = "contest_id"}},
};
