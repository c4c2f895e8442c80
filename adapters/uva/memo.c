#include "adapters/uva/memo.h"

static const struct {
    const char *name;
    size_t offset;
} members[] = {
    {"problem", offsetof(struct uva_notes, problem)},
    {"pid", offsetof(struct uva_notes, pid)},
    {"language", offsetof(struct uva_notes, language)},
    {"sid", offsetof(struct uva_notes, own.sid)},
    {"time", offsetof(struct uva_notes, own.time)},
    {"answerTime", offsetof(struct uva_notes, own.answer_time)},
    {"strangerTime", offsetof(struct uva_notes, stranger_time)},
    {"newestSid", offsetof(struct uva_notes, newest_sid)},
    {"previousSid", offsetof(struct uva_notes, previous.sid)},
    {"previousTime", offsetof(struct uva_notes, previous.time)},
    {"previousAnswerTime", offsetof(struct uva_notes, previous.answer_time)},
};

struct uva_notes uva_notes_read(json_object *stored)
{
    struct uva_notes notes = {0};

    for (size_t i = 0; i < COUNT_OF(members); i++)
        json_member_int(stored, members[i].name, (int64_t *)((char *)&notes + members[i].offset));
    return notes;
}

void uva_notes_write(const struct uva_notes *notes, json_object *stored)
{
    struct uva_notes kept = *notes;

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
