/* Polygon's full package, which problem.xml describes. */
#include <string.h>

#include "adapters/formats/readers.h"
#include "adapters/formats/solutions.h"
#include "protocol/base/text.h"

struct polygon {
    struct foreign_problem *problem;
    const struct xml_element *testset;
    bool has_points;
    bool has_percentages; /* the checker's points are a percentage of the test's */
    const char **owners;  /* for each of the problem's groups, Polygon's name of it, or NULL */
};

static const char *source_of(const struct xml_element *program)
{
    return xml_attribute(xml_child(program, "source"), "path");
}

/* A pattern such as tests/%02d.a is not given to printf. */
static const char *fill_pattern(struct polygon *polygon, const char *key, size_t number)
{
    struct foreign_problem *problem = polygon->problem;
    const char *pattern = xml_text(problem, xml_child(polygon->testset, key));
    const char *percent = pattern ? strchr(pattern, '%') : NULL;
    char *end = NULL;
    long width = percent ? strtol(percent + 1, &end, 10) : 0;

    if (!end || *end != 'd' || width < 0 || width > 9 || strlen(pattern) > KIB) {
        foreign_refuse(problem, "problem.xml has no <%s> such as tests/%%02d", key);
        return "";
    }
    return foreign_printf(problem, "%.*s%0*zu%s", (int)(percent - pattern), pattern, (int)width,
                          number, end + 1);
}

static const struct xml_element *find_group(const struct polygon *polygon, const char *name)
{
    XML_EACH (group, xml_child(polygon->testset, "groups"), "group")
        if (text_equal(xml_attribute(group, "name"), name))
            return group;
    return NULL;
}

/* The group for a test of Polygon's group `owner`: a shared one, or else its own. */
static struct foreign_group *place_test(struct polygon *polygon, const char *owner)
{
    struct foreign_problem *problem = polygon->problem;
    bool is_shared =
        text_equal(xml_attribute(find_group(polygon, owner), "points-policy"), "complete-group");

    for (size_t i = 1; i < problem->group_count; i++)
        if (!polygon->has_points || (is_shared && text_equal(polygon->owners[i], owner)))
            return problem->groups[i];
    polygon->owners[problem->group_count] = owner;
    return foreign_add_group(problem, polygon->has_points ? 0 : 100);
}

static void add_test(struct polygon *polygon, const struct xml_element *element, size_t number)
{
    struct foreign_problem *problem = polygon->problem;
    const char *input = fill_pattern(polygon, "input-path-pattern", number);
    const char *answer = fill_pattern(polygon, "answer-path-pattern", number);
    double points = foreign_number(problem, "points", xml_attribute(element, "points"), 0);
    struct foreign_test test = {.name = input,
                                .input = foreign_find(problem, input),
                                .answer = foreign_find(problem, answer)};

    if (!test.input || (!test.answer && !problem->interactor.source))
        foreign_refuse(problem,
                       "%s is missing, and only a generator makes it; download the full "
                       "package, or run doall.sh",
                       test.input ? answer : input);
    if (text_equal(xml_attribute(element, "sample"), "true"))
        foreign_add_test(problem, problem->examples, test);
    struct foreign_group *group = place_test(polygon, xml_attribute(element, "group"));

    test.worth = polygon->has_percentages && polygon->has_points ? 100 : points;
    group->points += points;
    foreign_add_test(problem, group, test);
}

static void add_dependencies(struct polygon *polygon, size_t index)
{
    struct foreign_problem *problem = polygon->problem;
    const char *owner = polygon->owners[index];
    const struct xml_element *group = owner ? find_group(polygon, owner) : NULL;

    if (problem->groups[index]->points == 0 &&
        text_equal(xml_attribute(group, "points-policy"), "complete-group"))
        problem->groups[index]->points =
            foreign_number(problem, "points", xml_attribute(group, "points"), 0);
    XML_EACH (dependency, xml_child(group, "dependencies"), "dependency")
        for (size_t i = 1; i < problem->group_count && !problem->refusal; i++)
            if (i != index && polygon->owners[i] &&
                text_equal(polygon->owners[i], xml_attribute(dependency, "group")))
                foreign_require(problem, problem->groups[index], problem->groups[i]);
}

static void read_tests(struct polygon *polygon)
{
    struct foreign_problem *problem = polygon->problem;
    const struct xml_element *tests = xml_child(polygon->testset, "tests");
    const struct xml_element *element = xml_child(tests, "test");
    int64_t count = foreign_amount(problem, "<test-count>",
                                   xml_text(problem, xml_child(polygon->testset, "test-count")), 1);

    XML_EACH (test, tests, "test")
        polygon->has_points |=
            foreign_number(problem, "points", xml_attribute(test, "points"), 0) > 0;
    XML_EACH (group, xml_child(polygon->testset, "groups"), "group")
        polygon->has_points |=
            foreign_number(problem, "points", xml_attribute(group, "points"), 0) > 0;
    polygon->owners = xcalloc(PACKAGE_MAX_TESTS + 2, sizeof *polygon->owners);
    for (int64_t number = 1; (number <= count || element) && !problem->refusal; number++) {
        add_test(polygon, element, (size_t)number);
        element = xml_next(element);
    }
    for (size_t i = 1; polygon->has_points && i < problem->group_count; i++)
        add_dependencies(polygon, i);
    free(polygon->owners);
}

/* True if the checker gives points. */
static bool read_programs(struct foreign_problem *problem, const struct xml_element *assets)
{
    const struct xml_element *interactor = xml_child(assets, "interactor");
    const struct xml_element *checker = xml_child(assets, "checker");

    problem->header_folder = "files";
    problem->checker = (struct foreign_program){source_of(checker), .convention = &testlib_checker};
    problem->interactor =
        (struct foreign_program){source_of(interactor), .convention = &testlib_interactor};
    if ((checker && !problem->checker.source) || (interactor && !problem->interactor.source))
        foreign_refuse(problem, "problem.xml names no source of its checker or interactor");
    const char *text = foreign_text(
        problem, problem->checker.source ? foreign_need(problem, problem->checker.source) : NULL);

    /* Polygon insists on a checker, so an interactor that decides alone may have an empty one. */
    if (problem->interactor.source && text[strspn(text, "# \t\r\n")] == '\0')
        problem->checker.source = NULL;
    /* The standard checker for tokens does what AlgoJudge does by itself. */
    if (!interactor && text_equal(xml_attribute(checker, "name"), "std::wcmp.cpp"))
        problem->checker.source = NULL;
    if (strstr(text, "quitp("))
        foreign_differs(problem, "if the checker gives partial scores, a group earns the mean of "
                                 "its tests' shares, whatever their points");
    if (strstr(text, "_pc("))
        foreign_refuse(problem, "its checker scores with _pc(), whose scale is the judge's own; "
                                "use quitp()");
    return strstr(text, "quitp(") != NULL;
}

static void read_solutions(struct foreign_problem *problem, const struct xml_element *assets)
{
    static const struct {
        const char *tag;
        unsigned labels;
    } tags[] = {
        {"main", LABEL_ACCEPTED},
        {"accepted", LABEL_ACCEPTED},
        {"rejected", LABEL_REJECTED | LABEL_PARTIAL},
        {"wrong-answer", LABEL_WRONG},
        {"presentation-error", LABEL_WRONG},
        {"time-limit-exceeded", LABEL_SLOW},
        {"memory-limit-exceeded", LABEL_MEMORY},
        {"time-limit-exceeded-or-accepted", LABEL_SLOW | LABEL_ACCEPTED},
        {"time-limit-exceeded-or-memory-limit-exceeded", LABEL_SLOW | LABEL_MEMORY},
    };

    XML_EACH (element, xml_child(assets, "solutions"), "solution") {
        const char *type = xml_attribute(xml_child(element, "source"), "type");

        for (size_t i = 0; source_of(element) && !problem->refusal && i < COUNT_OF(tags); i++) {
            if (!text_equal(xml_attribute(element, "tag"), tags[i].tag))
                continue;
            struct foreign_solution *solution =
                solution_add_file(problem, source_of(element), tags[i].labels);

            if (word_is_among(type, "python.2 python.pypy2"))
                solution->family = "python2";
        }
    }
}

static bool is_english(const struct xml_element *element)
{
    return text_equal(xml_attribute(element, "language"), "english");
}

static void take_statement(struct foreign_problem *problem, const struct xml_element *root,
                           const char *type, enum foreign_statement format)
{
    XML_EACH (statement, xml_child(root, "statements"), "statement") {
        const char *name = xml_attribute(statement, "path");
        bool fits =
            name && text_equal(xml_attribute(statement, "type"), type) &&
            (!problem->statement || (problem->statement_format == format && is_english(statement)));
        const char *path = fits ? foreign_find(problem, name) : NULL;

        if (path) {
            problem->statement = path;
            problem->statement_format = format;
        }
    }
}

static void refuse_other_kinds(struct foreign_problem *problem, const struct xml_element *root)
{
    const struct xml_element *judging = xml_child(root, "judging");
    const char *input = xml_attribute(judging, "input-file");
    const char *output = xml_attribute(judging, "output-file");

    if ((input && input[0] && !text_equal(input, "stdin")) ||
        (output && output[0] && !text_equal(output, "stdout")))
        foreign_refuse(problem, "its solutions use files (%s), and not standard input and output",
                       input && input[0] ? input : output);
    if (foreign_number(problem, "run-count", xml_attribute(judging, "run-count"), 1) > 1)
        foreign_refuse(problem, "it runs a solution in several passes (run-count)");
    XML_EACH (file, xml_child(xml_child(root, "files"), "resources"), "file")
        XML_EACH (asset, xml_child(file, "assets"), "asset")
            if (text_equal(xml_attribute(asset, "name"), "solution"))
                foreign_refuse(problem, "it has a grader to link into each solution");
}

static void read_problem(struct foreign_problem *problem)
{
    const struct xml_element *root = xml_read(problem, foreign_find(problem, "problem.xml"));
    const struct xml_element *judging = xml_child(root, "judging");
    struct polygon polygon = {.problem = problem, .testset = xml_child(judging, "testset")};
    const char *percentages = "treat-points-from-checker-as-percent";

    if (xml_attribute(root, "short-name") && xml_attribute(root, "short-name")[0])
        problem->id = xml_attribute(root, "short-name");
    XML_EACH (name, xml_child(root, "names"), "name")
        if (!problem->name || is_english(name))
            problem->name = xml_attribute(name, "value");
    XML_EACH (testset, judging, "testset")
        if (text_equal(xml_attribute(testset, "name"), "tests"))
            polygon.testset = testset;
    if (xml_next(xml_child(judging, "testset")))
        foreign_differs(problem, "only its main set of tests is used, and no pretests");
    polygon.has_percentages = text_equal(xml_attribute(judging, percentages), "true") ||
                              text_equal(xml_attribute(polygon.testset, percentages), "true");
    problem->limits = (struct package_limits){
        foreign_amount(problem, "<time-limit>",
                       xml_text(problem, xml_child(polygon.testset, "time-limit")), 1),
        foreign_amount(problem, "<memory-limit>",
                       xml_text(problem, xml_child(polygon.testset, "memory-limit")), 1)};
    refuse_other_kinds(problem, root);
    take_statement(problem, root, "application/pdf", FOREIGN_PDF);
    take_statement(problem, root, "text/html", FOREIGN_HTML);
    bool checker_scores = read_programs(problem, xml_child(root, "assets"));

    read_tests(&polygon);
    if (checker_scores && !polygon.has_points)
        foreign_refuse(problem, "its checker gives points with quitp(), and no test says how many "
                                "it is worth; give the tests their points in Polygon");
    read_solutions(problem, xml_child(root, "assets"));
}

static bool recognises(struct foreign_problem *problem)
{
    const char *path = foreign_find(problem, "problem.xml");

    /* A damaged one must be reported, or the tests would pass for a plain folder. */
    return path && !xml_has_root(path, fps_format.root) &&
           !xml_has_root(path, coderunner_format.root);
}

const struct problem_format polygon_format = {"polygon", recognises, .read = read_problem};
