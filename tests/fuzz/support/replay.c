/* Runs a target on each file of a folder, without libFuzzer. The parser must take some, and all
 * with "good" in their name: fuzzing from stale seeds would try little more than its first check.
 */
#include <glob.h>
#include <stdio.h>

#include "adapters/shared/stream.h"
#include "tests/fuzz/support/fuzz.h"

static bool replay(const char *path)
{
    struct buffer contents = {0};
    struct error error;
    /* A target may have replaced file_read(). */
    bool is_read = file_stream(path, stream_to_buffer, &contents, &error);

    assert(is_read);
    fprintf(stderr, "%s: ", path);
    bool is_taken = fuzz_one((struct input){buffer_text(&contents), contents.length});
    fprintf(stderr, "%s\n", is_taken ? "taken" : "refused");
    buffer_clear(&contents);
    assert(is_taken || !strstr(basename(path), "good"));
    return is_taken;
}

int main(int count, char **arguments)
{
    size_t taken = 0;
    glob_t files = {0};

    assert(count == 2);
    char *pattern = xasprintf("%s/*", arguments[1]);
    glob(pattern, 0, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc; i++)
        taken += replay(files.gl_pathv[i]);
    globfree(&files);
    free(pattern);
    return taken > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
