/* A problem of QingdaoU's export, which is a ZIP of numbered folders, each with problem.json and
 * testcase/. */
#include <string.h>
#include <sys/param.h>

#include "adapters/formats/readers.h"
#include "adapters/formats/solutions.h"
#include "protocol/base/text.h"

static const struct convention special_judge = {"{input} {output}", "{input}", 0, "1", ""};

static size_t length_of(json_object *array)
{
    return array ? json_object_array_length(array) : 0;
}

static double number_of(struct foreign_problem *problem, json_object *object, const char *name)
{
    json_object *value = NULL;

    json_object_object_get_ex(object, name, &value);
    return foreign_number(problem, name, value ? json_object_get_string(value) : NULL, 0);
}

static const char *html_of(json_object *document, const char *name)
{
    return json_member_string(json_member(document, name, json_type_object), "value");
}

/* Its examples are only text: the judge never runs them. */
static void read_statement(struct foreign_problem *problem, json_object *document)
{
    json_object *samples = json_member(document, "samples", json_type_array);
    struct buffer examples = {0};

    for (size_t i = 0; i < length_of(samples); i++) {
        const char *input = json_member_string(json_object_array_get_idx(samples, i), "input");
        const char *output = json_member_string(json_object_array_get_idx(samples, i), "output");

        buffer_printf(&examples, "<h3>Input</h3>%s<h3>Output</h3>%s",
                      foreign_preformatted(problem, input ? input : ""),
                      foreign_preformatted(problem, output ? output : ""));
    }
    const char *const parts[][2] = {{NULL, html_of(document, "description")},
                                    {"Input", html_of(document, "input_description")},
                                    {"Output", html_of(document, "output_description")},
                                    {"Examples", examples.data},
                                    {"Hint", html_of(document, "hint")}};

    foreign_set_html(problem, parts, COUNT_OF(parts));
    if (examples.length)
        foreign_differs(problem, "its examples are in the statement only, and are not judged");
    buffer_clear(&examples);
}

static void add_test(struct foreign_problem *problem, struct foreign_group *group,
                     const char *input, const char *answer)
{
    struct foreign_test test = {.name = input,
                                .input =
                                    foreign_need(problem, foreign_join(problem, "testcase", input)),
                                .comparison = {.spacing = SPACING_INNER}};

    if (!answer)
        answer = foreign_printf(problem, "%.*s.out", (int)(name_extension(input) - input), input);
    if (!problem->checker.source)
        test.answer = foreign_need(problem, foreign_join(problem, "testcase", answer));
    foreign_add_test(problem, group, test);
}

static void read_tests(struct foreign_problem *problem, json_object *document)
{
    json_object *scores = json_member(document, "test_case_score", json_type_array);

    if (!text_equal(json_member_string(document, "rule_type"), "OI")) {
        struct foreign_group *group = foreign_add_group(problem, 100);

        for (const char **name = foreign_list(problem, "testcase"); *name; name++)
            if (name_has_extension(*name, ".in"))
                add_test(problem, group, name_base(*name), NULL);
        return;
    }
    for (size_t i = 0; i < length_of(scores) && !problem->refusal; i++) {
        json_object *test = json_object_array_get_idx(scores, i);
        const char *input = json_member_string(test, "input_name");

        add_test(problem, foreign_add_group(problem, number_of(problem, test, "score")),
                 input ? input : foreign_printf(problem, "%zu.in", i + 1),
                 json_member_string(test, "output_name"));
    }
}

static void refuse_other_kinds(struct foreign_problem *problem, json_object *document)
{
    json_object *templates = json_member(document, "template", json_type_object);

    if (text_equal(
            json_member_string(json_member(document, "io_mode", json_type_object), "io_mode"),
            "File IO"))
        foreign_refuse(problem, "its solutions use files, and not standard input and output");
    if (!templates)
        return;
    json_object_object_foreach (templates, language, template) {
        const char *before = json_member_string(template, "prepend");
        const char *after = json_member_string(template, "append");

        if ((before && !text_is_blank(before)) || (after && !text_is_blank(after)))
            foreign_refuse(problem, "it adds code of its own to each solution in %s", language);
    }
}

static void release_json(void *document)
{
    json_object_put(document);
}

static void read_problem(struct foreign_problem *problem)
{
    const char *text = foreign_text(problem, foreign_find(problem, "problem.json"));
    struct error error;
    json_object *document =
        foreign_keep(problem, json_parse(text, strlen(text), &error), release_json);
    json_object *checker = json_member(document, "spj", json_type_object);
    json_object *answers = json_member(document, "answers", json_type_array);
    const char *id = json_member_string(document, "display_id");
    const char *code = json_member_string(checker, "code");

    if (!document)
        foreign_refuse(problem, "problem.json: %s", error.text);
    problem->id = id && id[0] ? id : problem->id;
    problem->name = json_member_string(document, "title");
    problem->limits.time_ms = (int64_t)number_of(problem, document, "time_limit");
    problem->limits.memory_bytes =
        (int64_t)MIN(number_of(problem, document, "memory_limit"), (double)GIB) * MIB;
    if (code)
        problem->checker = (struct foreign_program){
            text_equal(json_member_string(checker, "language"), "C") ? "spj.c" : "spj.cpp", code,
            &special_judge};
    refuse_other_kinds(problem, document);
    read_statement(problem, document);
    read_tests(problem, document);
    for (size_t i = 0; i < length_of(answers) && !problem->refusal; i++) {
        json_object *answer = json_object_array_get_idx(answers, i);

        if (json_member_string(answer, "code"))
            solution_add_text(problem, json_member_string(answer, "language"),
                              json_member_string(answer, "code"));
    }
}

static bool recognises(struct foreign_problem *problem)
{
    return foreign_find(problem, "problem.json") && foreign_has_folder(problem, "testcase");
}

const struct problem_format qingdao_format = {"qingdao", recognises, .read = read_problem};
