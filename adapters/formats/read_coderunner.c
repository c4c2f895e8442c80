/* A CodeRunner question in Moodle's XML export. Only one whose answer is a whole program, run as it
 * is on each test's standard input, is a problem in AlgoJudge's sense. */
#include <string.h>

#include "adapters/formats/readers.h"
#include "adapters/formats/solutions.h"
#include "protocol/base/text.h"

/* The built-in question types that add nothing to the answer, and their languages. */
static const char *const types[][2] = {
    {"c_program", "c"},       {"cpp_program", "cpp"},   {"python3", "python"},
    {"python2", "python2"},   {"java_program", "java"}, {"pascal_program", "pascal"},
    {"nodejs", "javascript"}, {"php", "php"},           {"multilanguage", NULL},
};

/* Moodle has some values in a <text>, and others directly in their element. NULL if it is blank. */
static const char *value_of(struct foreign_problem *problem, const struct xml_element *parent,
                            const char *name)
{
    const struct xml_element *element = xml_child(parent, name),
                             *inner = xml_child(element, "text");
    const char *text = xml_text(problem, inner ? inner : element);

    return text && !text_is_blank(text) ? text : NULL;
}

static bool is_on(struct foreign_problem *problem, const struct xml_element *question,
                  const char *name)
{
    return foreign_number(problem, name, value_of(problem, question, name), 0) > 0;
}

/* CodeRunner ends an input with a line break if it has none. */
static const char *store_input(struct foreign_problem *problem, const struct xml_element *testcase)
{
    const char *text = xml_text(problem, xml_child(xml_child(testcase, "stdin"), "text"));

    if (!text || !text[0])
        return NULL;
    return foreign_store(
        problem, text[strlen(text) - 1] == '\n' ? text : foreign_printf(problem, "%s\n", text));
}

static void read_tests(struct foreign_problem *problem, const struct xml_element *question)
{
    const char *grader = value_of(problem, question, "grader");
    bool is_all_or_nothing = is_on(problem, question, "allornothing");
    struct foreign_group *shared = is_all_or_nothing ? foreign_add_group(problem, 100) : NULL;
    size_t number = 0;

    if (grader && !text_equal(grader, "EqualityGrader"))
        foreign_refuse(problem, "it is graded by %s, and not by equal output", grader);
    XML_EACH (testcase, xml_child(question, "testcases"), "testcase") {
        struct foreign_test test = {
            .name = foreign_printf(problem, "test %zu", ++number),
            .input = store_input(problem, testcase),
            .answer = xml_store(problem, xml_child(xml_child(testcase, "expected"), "text")),
            .comparison = {.spacing = SPACING_TRIMMED}};
        double mark = foreign_number(problem, "mark", xml_attribute(testcase, "mark"), 1);

        if (value_of(problem, testcase, "testcode"))
            foreign_refuse(problem, "its tests are code that calls the answer, and not only "
                                    "standard input");
        if (xml_child(xml_child(question, "testcases"), "file"))
            foreign_refuse(problem, "it gives the solution files to read");
        if (problem->refusal)
            return;
        if (text_equal(xml_attribute(testcase, "useasexample"), "1"))
            foreign_add_test(problem, problem->examples, test);
        if (!text_equal(xml_attribute(testcase, "testtype"), "1")) /* only for the precheck */
            foreign_add_test(problem, shared ? shared : foreign_add_group(problem, mark), test);
    }
}

static void read_item(struct foreign_problem *problem, const struct xml_element *question)
{
    const char *type = value_of(problem, question, "coderunnertype");
    const char *answer = value_of(problem, question, "answer");
    const char *const statement[][2] = {{NULL, value_of(problem, question, "questiontext")}};
    size_t known = 0;

    problem->name = value_of(problem, question, "name");
    while (known < COUNT_OF(types) && !text_equal(types[known][0], type))
        known++;
    if (is_on(problem, question, "prototypetype"))
        foreign_refuse(problem, "it is a prototype, and not a question");
    if (known == COUNT_OF(types)) {
        foreign_refuse(problem, "its type, %s, does not run the answer as a whole program",
                       type ? type : "none");
        return;
    }
    if (value_of(problem, question, "template"))
        foreign_refuse(problem, "it has a template of its own around the answer");
    if (is_on(problem, question, "twigall"))
        foreign_refuse(problem, "Twig computes its text and tests");
    if (types[known][1])
        string_list_add(&problem->languages, types[known][1]);
    if (value_of(problem, question, "penaltyregime"))
        foreign_differs(problem, "its penalties for further attempts do not carry over");
    problem->limits = (struct package_limits){
        foreign_amount(problem, "cputimelimitsecs", value_of(problem, question, "cputimelimitsecs"),
                       SECOND_MS),
        foreign_amount(problem, "memlimitmb", value_of(problem, question, "memlimitmb"), MIB)};
    foreign_set_html(problem, statement, COUNT_OF(statement));
    if (xml_child(xml_child(question, "questiontext"), "file"))
        foreign_differs(problem, "the statement's pictures are left out");
    read_tests(problem, question);
    if (answer)
        solution_add_text(problem, types[known][1], answer);
}

const struct problem_format coderunner_format = {"coderunner", .root = "quiz", .item = "question",
                                                 .item_type = "coderunner", .read_item = read_item};
