#include "tests/fuzz/support/fuzz.h"

#include "protocol/base/file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static char *scratch;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_one((struct input){(const char *)data, size});
    return 0;
}

struct input input_take_until(struct input *input, const char *separator)
{
    const char *end = memmem(input->bytes, input->length, separator, strlen(separator));
    struct input front = {input->bytes, end ? (size_t)(end - input->bytes) : input->length};
    size_t taken = front.length + (end ? strlen(separator) : 0);

    input->bytes += taken;
    input->length -= taken;
    return front;
}

struct input input_take_line(struct input *input)
{
    return input_take_until(input, "\n");
}

struct input input_take_part(struct input *input)
{
    return input_take_until(input, "\n--8<--\n");
}

uint32_t input_hash(struct input input)
{
    uint32_t hash = 0;

    for (size_t i = 0; i < input.length; i++)
        hash = hash * 31 + (uint8_t)input.bytes[i];
    return hash;
}

static void remove_tree(const char *path)
{
    struct error error;
    bool removed = file_remove_tree(path, &error);

    assert(removed);
}

static void remove_scratch(void)
{
    remove_tree(scratch);
    free(scratch);
}

char *scratch_path(const char *name)
{
    struct error error;

    if (!scratch) {
        scratch = file_make_temporary_folder(&error);
        assert(scratch);
        atexit(remove_scratch);
    }
    return xasprintf("%s/%s", scratch, name);
}

char *scratch_file(const char *name, struct input contents)
{
    char *path = scratch_path(name);
    struct error error;
    bool written = file_write(path, contents.bytes, contents.length, &error);

    assert(written);
    return path;
}

char *scratch_folder(const char *name)
{
    char *path = scratch_path(name);
    struct error error;

    remove_tree(path);
    bool made = file_make_folders(path, &error);
    assert(made);
    return path;
}
