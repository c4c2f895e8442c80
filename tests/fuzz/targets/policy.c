/* A source, which is scanned both as C++ and as Python. */
#include "protocol/problem/policy.h"

#include "protocol/base/text.h"
#include "protocol/problem/bare_code.h"
#include "tests/fuzz/support/invariants.h"

static size_t count_lines(const char *bytes, size_t length)
{
    size_t lines = 1;

    for (size_t i = 0; i < length; i++)
        lines += bytes[i] == '\n';
    return lines;
}

/* Comments and literals have no say: the source without them breaks the same rules. */
static bool passes(struct input source, const char *language_id, bool python)
{
    const struct language *language = language_find(language_id);
    char *code = bare_code(source.bytes, source.length, python);
    char *report = policy_check(source.bytes, source.length, language);
    char *report_of_code = policy_check(code, strlen(code), language);
    bool has_passed = !report;

    check_text(code, 3 * source.length);
    assert(!strpbrk(code, "\"'"));
    assert(count_lines(code, strlen(code)) == count_lines(source.bytes, source.length));
    assert(text_equal(report, report_of_code));
    if (report)
        check_sentence(report);
    free(report_of_code);
    free(report);
    free(code);
    return has_passed;
}

bool fuzz_one(struct input input)
{
    bool as_cpp = passes(input, "cpp", false), as_python = passes(input, "python", true);

    return as_cpp || as_python;
}
