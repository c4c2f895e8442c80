/* Two parts: a package's config.yml, and the JSON of a job's `config`. */
#include "tests/fuzz/support/invariants.h"

static const char *const files[] = {"checker.cpp",  "tests/0a.in", "tests/0a.out", "tests/1a.in",
                                    "tests/1a.out", "tests/1b.in", "tests/1b.out", "tests/1c.in",
                                    "tests/1c.out", "tests/2a.in", "tests/2a.out"};

static const char *package_folder(void)
{
    static char *folder;

    if (folder)
        return folder;
    folder = scratch_path(".");
    free(scratch_folder("tests"));
    for (size_t i = 0; i < COUNT_OF(files); i++)
        free(scratch_file(files[i], (struct input){"", 0}));
    return folder;
}

static bool load(const char *type, json_object *overlay, uint32_t chance)
{
    struct error error = {0};
    struct package *package = package_load(package_folder(), type, overlay, &error);

    if (!package) {
        check_sentence(error.text);
        return false;
    }
    check_package(package, chance);
    package_free(package);
    return true;
}

bool fuzz_one(struct input input)
{
    uint32_t chance = input_hash(input);
    struct input config = input_take_part(&input);
    bool only_output = memmem(config.bytes, config.length, "output-only", strlen("output-only"));
    const char *type = only_output ? OUTPUT_ONLY_TYPE : STANDARD_IO_TYPE;
    struct error error;
    json_object *overlay = json_parse(input.bytes, input.length, &error);
    char *before = xstrdup(json_print(overlay));

    free(scratch_file("config.yml", config));
    bool is_taken = load(type, overlay, chance);
    assert(strcmp(before, json_print(overlay)) == 0); /* jobs share it */
    free(before);
    json_object_put(overlay);
    return is_taken;
}
