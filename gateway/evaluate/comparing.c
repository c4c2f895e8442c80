#include "gateway/evaluate/comparing.h"

#include <unistd.h>

#include "protocol/base/worker.h"

struct comparing {
    char *output_path;
    char *expected_path;
    struct comparison comparison;
    bool ok;
    struct error error;
    compared_fn *done;
};

static void work(void *payload)
{
    struct comparing *comparing = payload;

    comparing->ok = compare_files(comparing->output_path, comparing->expected_path,
                                  &comparing->comparison, &comparing->error);
    unlink(comparing->output_path);
}

static void release(void *payload)
{
    struct comparing *comparing = payload;

    free(comparing->output_path);
    free(comparing->expected_path);
    free(comparing);
}

static void on_worked(void *context, void *payload)
{
    struct comparing *comparing = payload;

    comparing->done(context, &comparing->comparison, comparing->ok ? NULL : comparing->error.text);
}

struct call *comparing_start(struct loop *loop, const char *output_path,
                             const struct package *package, size_t test, compared_fn *done,
                             void *context)
{
    static const struct work_type type = {work, release};
    struct comparing *comparing = xcalloc(1, sizeof *comparing);

    comparing->output_path = xstrdup(output_path);
    comparing->expected_path = package_test_path(package, test, "out");
    comparing->done = done;
    return worker_run(loop, &type, comparing, on_worked, context);
}
