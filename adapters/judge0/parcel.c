#include "adapters/judge0/parcel.h"

#include "protocol/base/file.h"

struct parcel *parcel_new(const char *parent, struct error *error)
{
    char *folder = file_make_unique_folder(parent, "judge0", error);

    if (!folder)
        return NULL;
    struct parcel *parcel = xcalloc(1, sizeof *parcel);
    *parcel = (struct parcel){.holders = 1,
                              .folder = folder,
                              .request_path = xasprintf("%s/request.json", folder),
                              .answer_path = xasprintf("%s/answer.json", folder),
                              .stdout_path = xasprintf("%s/stdout", folder)};
    return parcel;
}

struct parcel *parcel_hold(struct parcel *parcel)
{
    parcel->holders++;
    return parcel;
}

static void order_clear(struct order *order)
{
    free(order->stdin_path);
    free(order->source_path);
    free(order->compiler_options);
    free(order->compile_script);
    free(order->run_script);
    string_list_clear(&order->file_names);
    string_list_clear(&order->file_paths);
}

void parcel_release(void *held)
{
    struct parcel *parcel = held;

    if (!parcel || --parcel->holders > 0)
        return;
    order_clear(&parcel->order);
    free(parcel->report.compile_output);
    free(parcel->report.message);
    free(parcel->report.stderr_start);
    free(parcel->folder);
    free(parcel->request_path);
    free(parcel->answer_path);
    free(parcel->stdout_path);
    free(parcel);
}
