#include "adapters/uva/memo.h"

static const struct {
    const char *name;
    size_t offset;
} members[] = {
    {"problem", offsetof(struct uva_memo, problem)},
    {"pid", offsetof(struct uva_memo, pid)},
    {"language", offsetof(struct uva_memo, language)},
    {"sid", offsetof(struct uva_memo, own.sid)},
    {"time", offsetof(struct uva_memo, own.time)},
    {"answerTime", offsetof(struct uva_memo, own.answer_time)},
    {"strangerTime", offsetof(struct uva_memo, stranger_time)},
    {"newestSid", offsetof(struct uva_memo, newest_sid)},
    {"previousSid", offsetof(struct uva_memo, previous.sid)},
    {"previousTime", offsetof(struct uva_memo, previous.time)},
    {"previousAnswerTime", offsetof(struct uva_memo, previous.answer_time)},
};

struct uva_memo uva_memo_read(json_object *stored)
{
    struct uva_memo memo = {0};

    for (size_t i = 0; i < COUNT_OF(members); i++)
        json_member_int(stored, members[i].name, (int64_t *)((char *)&memo + members[i].offset));
    return memo;
}

void uva_memo_write(const struct uva_memo *memo, json_object *stored)
{
    struct uva_memo kept = *memo;

    if (kept.own.sid) {
        kept.newest_sid = 0;
        kept.previous = (struct uva_sending){0};
    }
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        int64_t value = *(int64_t *)((char *)&kept + members[i].offset);

        if (value)
            json_set_int(stored, members[i].name, value);
        else
            json_object_object_del(stored, members[i].name);
    }
}
