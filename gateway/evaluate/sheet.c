#include "gateway/evaluate/sheet.h"

#include "protocol/base/file.h"

void sheet_clear(struct sheet *sheet)
{
    for (size_t i = 0; sheet->plan && i < sheet->plan->package->test_count; i++) {
        free(sheet->records[i].judgement.comment);
        free(sheet->rows[i].output_path);
    }
    free(sheet->records);
    free(sheet->rows);
    free(sheet->build_log);
    free(sheet->compiler);
    free(sheet->broken);
    string_list_clear(&sheet->backends);
    *sheet = (struct sheet){0};
}

void sheet_start(struct sheet *sheet, const struct plan *plan, const char *builds_folder)
{
    sheet_clear(sheet);
    sheet->plan = plan;
    sheet->builds_folder = builds_folder;
    sheet->records = xcalloc(plan->package->test_count, sizeof *sheet->records);
    sheet->rows = xcalloc(plan->package->test_count, sizeof *sheet->rows);
}

bool sheet_is_interactive(const struct sheet *sheet)
{
    return sheet->plan->package->interactor.source_path != NULL;
}

bool sheet_needs_checking(const struct sheet *sheet)
{
    return sheet->plan->package->checker.source_path && !sheet->refused;
}

bool sheet_has_its_files(const struct sheet *sheet)
{
    for (size_t i = 0; sheet_needs_checking(sheet) && i < sheet->plan->package->test_count; i++)
        if (sheet->rows[i].output_path && file_size(sheet->rows[i].output_path) < 0)
            return false;
    return file_size(sheet->plan->solution.source_path) >= 0;
}

static void note_facts(const struct sheet *sheet, json_object *facts)
{
    const struct package *package = sheet->plan->package;
    json_object *times = json_new_object();
    struct string_list retried = {0};

    for (size_t i = 0; !sheet->refused && i < package->test_count; i++) {
        json_set_int(times, package->tests[i].name, sheet->rows[i].raw_time_ms);
        if (sheet->rows[i].retried)
            string_list_add(&retried, package->tests[i].name);
    }
    json_set_string(facts, "compiler", sheet->compiler);
    json_set(facts, "backends", json_new_strings(&sheet->backends));
    json_set(facts, "timesMs", times);
    json_set(facts, "retried", retried.count ? json_new_strings(&retried) : NULL);
    string_list_clear(&retried);
}

void sheet_conclude(const struct sheet *sheet, struct result *result, json_object *facts)
{
    const struct package *package = sheet->plan->package;
    const struct language *language = sheet->plan->solution.language;

    if (sheet->broken) {
        result_fail(result, "%s", sheet->broken);
        return;
    }
    if (sheet->refused)
        standard_io_compile_error(package, language, sheet->build_log, result);
    else
        standard_io_score(package, language, sheet->build_log, sheet->records, result);
    note_facts(sheet, facts);
}
