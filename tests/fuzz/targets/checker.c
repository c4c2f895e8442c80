/* What a checker or an interactor wrote. */
#include "protocol/problem/checker.h"

#include "protocol/base/text.h"
#include "tests/fuzz/support/invariants.h"

static bool read_answer(struct input answer, struct judgement *judgement)
{
    char *path = scratch_file("answer", answer);
    struct error error = {0};
    bool is_taken = checker_read_answer(&(struct run_result){0}, path, judgement, &error);

    if (!is_taken)
        check_sentence(error.text);
    free(path);
    return is_taken;
}

static void check_with_crlf(struct input answer, bool is_taken, const struct judgement *judgement)
{
    struct buffer changed = {0};
    struct judgement again;

    while (answer.length > 0) {
        struct input line = input_take_line(&answer);

        buffer_add(&changed, line.bytes, line.length);
        buffer_add_text(&changed, "\r\n");
    }
    bool is_taken_again = read_answer((struct input){changed.data, changed.length}, &again);
    assert(is_taken_again == is_taken && again.accepted == judgement->accepted);
    assert(again.percentage == judgement->percentage);
    assert(text_equal(again.comment, judgement->comment));
    free(again.comment);
    buffer_clear(&changed);
}

bool fuzz_one(struct input input)
{
    struct judgement judgement;
    bool is_taken = read_answer(input, &judgement);

    assert(judgement.percentage >= 0 && judgement.percentage <= (judgement.accepted ? 100 : 0));
    assert(!judgement.comment || !strchr(judgement.comment, '\n'));
    check_text(judgement.comment, 3 * input.length);
    check_with_crlf(input, is_taken, &judgement);

    struct input first_line = input_take_line(&input);
    assert(!judgement.accepted || memmem(first_line.bytes, first_line.length, "OK", 2));
    free(judgement.comment);
    return is_taken;
}
