/* An <item> of an FPS file, which HUSTOJ exports. Everything is in the XML, the tests too. */
#include <string.h>

#include "adapters/formats/readers.h"
#include "adapters/formats/solutions.h"
#include "protocol/base/text.h"

static const struct convention special_judge = {"{input} {answer} {output}", "", 0, "*", ""};

static const char *text_of(struct foreign_problem *problem, const struct xml_element *item,
                           const char *name)
{
    const char *text = xml_text(problem, xml_child(item, name));

    return text && !text_is_blank(text) ? text : NULL;
}

static void add_tests(struct foreign_problem *problem, const struct xml_element *item,
                      const char *kind, struct foreign_group *group)
{
    const struct xml_element *input = xml_child(item, foreign_printf(problem, "%s_input", kind));
    const struct xml_element *answer = xml_child(item, foreign_printf(problem, "%s_output", kind));

    for (size_t number = 1; (input || answer) && !problem->refusal; number++) {
        bool is_empty =
            (!input || input->start == input->end) && (!answer || answer->start == answer->end);

        if (!answer && !problem->checker.source && !is_empty)
            foreign_refuse(problem, "<%s_input> number %zu has no output", kind, number);
        if (!is_empty || group != problem->examples)
            foreign_add_test(
                problem, group,
                (struct foreign_test){.name = foreign_printf(problem, "%s %zu", kind, number),
                                      .input = xml_store(problem, input),
                                      .answer = xml_store(problem, answer),
                                      .comparison = {.spacing = SPACING_TRIMMED}});
        input = xml_next(input);
        answer = xml_next(answer);
    }
}

static void read_checker(struct foreign_problem *problem, const struct xml_element *item)
{
    const char *tag = text_of(problem, item, "tpj") ? "tpj" : "spj";
    const char *text = text_of(problem, item, tag);
    const char *language = xml_attribute(xml_child(item, tag), "language");
    const char *family = language ? source_family_called(language) : "cpp";

    if (!text)
        return;
    if (!word_is_among(family, "c cpp python"))
        foreign_refuse(problem, "its special judge is in %s, and not a program to convert",
                       language);
    problem->checker = (struct foreign_program){
        foreign_printf(problem, "%s.%s", tag, word_is_among(family, "c cpp") ? family : "py"), text,
        text_equal(tag, "tpj") ? &testlib_checker : &special_judge};
}

static int64_t read_limit(struct foreign_problem *problem, const struct xml_element *item,
                          const char *name, const char *small_unit, int64_t small, int64_t large)
{
    const char *unit = xml_attribute(xml_child(item, name), "unit");

    return foreign_amount(problem, name, text_of(problem, item, name),
                          word_is_among(unit, small_unit) ? small : large);
}

static void read_statement(struct foreign_problem *problem, const struct xml_element *item)
{
    const char *const parts[][2] = {{NULL, text_of(problem, item, "description")},
                                    {"Input", text_of(problem, item, "input")},
                                    {"Output", text_of(problem, item, "output")},
                                    {"Hint", text_of(problem, item, "hint")},
                                    {"Source", text_of(problem, item, "source")}};

    foreign_set_html(problem, parts, COUNT_OF(parts));
    if (xml_child(item, "img"))
        foreign_differs(problem, "the statement's pictures are left out");
}

static void read_item(struct foreign_problem *problem, const struct xml_element *item)
{
    struct foreign_group *group = foreign_add_group(problem, 100);

    problem->name = text_of(problem, item, "title");
    problem->limits.time_ms = read_limit(problem, item, "time_limit", "ms", 1, SECOND_MS);
    problem->limits.memory_bytes = read_limit(problem, item, "memory_limit", "kb", KIB, MIB);
    for (const struct xml_element *part = item->first; part; part = part->next)
        if (word_is_among(part->name, "prepend append") && !text_is_blank(xml_text(problem, part)))
            foreign_refuse(problem, "it adds code of its own to each solution (<%s>)", part->name);
    XML_EACH (solution, item, "solution")
        if (xml_attribute(solution, "language") &&
            strncasecmp(xml_attribute(solution, "language"), "SQL", strlen("SQL")) == 0)
            foreign_refuse(problem, "its solutions are queries in SQL, and not programs");
    if (text_of(problem, item, "remote_oj"))
        foreign_refuse(problem, "its tests are on another judge (<remote_oj>)");
    read_checker(problem, item);
    read_statement(problem, item);
    add_tests(problem, item, "sample", problem->examples);
    add_tests(problem, item, "test", group);
    if (!group->count)
        foreign_differs(problem, "the file has no tests for it, so only its examples are judged");
    foreign_require(problem, group, problem->examples); /* HUSTOJ judges them too */
    XML_EACH (solution, item, "solution")
        if (!problem->refusal)
            solution_add_text(problem, xml_attribute(solution, "language"),
                              xml_text(problem, solution));
}

const struct problem_format fps_format = {"fps", .root = "fps", .item = "item",
                                          .read_item = read_item};
