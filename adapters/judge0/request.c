#include "adapters/judge0/request.h"

#include <string.h>

#include "adapters/judge0/parcel.h"
#include "adapters/shared/stream.h"
#include "adapters/shared/zip_writer.h"
#include "protocol/base/json.h"

static struct zip_member script_member(const char *name, const char *script)
{
    return (struct zip_member){name, .bytes = script, .length = strlen(script)};
}

/* Judge0 allows two seconds for unpacking, and ignores a failure. The scripts go last, so that if
 * they run, all is there. */
static bool write_archive(const struct order *order, const char *path, struct error *error)
{
    size_t count = order->file_names.count;
    struct zip_member *members = xcalloc(count + 2, sizeof *members);

    for (size_t i = 0; i < count; i++)
        members[i] =
            (struct zip_member){order->file_names.items[i], .path = order->file_paths.items[i]};
    members[count++] = script_member("compile", order->compile_script);
    members[count++] = script_member("run", order->run_script);
    bool ok = zip_writer_write(path, members, count, error);

    free(members);
    return ok;
}

/* An operator can change every default, so none is relied on. */
static json_object *new_settings(const struct order *order)
{
    const struct allowance *allowance = &order->allowance;
    json_object *settings = json_new_object();

    json_set_int(settings, "language_id", order->language_id);
    json_set_string(settings, "compiler_options", order->compiler_options);
    json_set_number(settings, "cpu_time_limit", (double)allowance->cpu_ms / SECOND_MS);
    json_set_number(settings, "cpu_extra_time", (double)allowance->extra_ms / SECOND_MS);
    json_set_number(settings, "wall_time_limit", (double)allowance->wall_ms / SECOND_MS);
    json_set_int(settings, "memory_limit", allowance->memory_kib);
    json_set_int(settings, "stack_limit", allowance->stack_kib);
    json_set_int(settings, "max_file_size", allowance->file_kib);
    json_set_int(settings, "max_processes_and_or_threads", allowance->processes);
    json_set_int(settings, "number_of_runs", 1);
    json_set_bool(settings, "enable_per_process_and_thread_time_limit", false);
    json_set_bool(settings, "enable_per_process_and_thread_memory_limit", false);
    json_set_bool(settings, "redirect_stderr_to_stdout", false);
    json_set_bool(settings, "enable_network", false);
    return settings;
}

static bool write_member(FILE *body, const char *name, const char *path, struct error *error)
{
    if (!path)
        return true;
    fprintf(body, "\"%s\":\"", name);
    bool ok = stream_part_of(path, 0, file_size(path), stream_to_base64, body, error);
    fputs("\",", body);
    return ok;
}

static bool write_body(const struct parcel *parcel, const char *archive_path, struct error *error)
{
    const struct order *order = &parcel->order;
    FILE *body = stream_open(parcel->request_path, "we", error);

    if (!body)
        return false;
    json_object *settings = new_settings(order);
    fputc('{', body);
    bool ok = write_member(body, "source_code", order->source_path, error) &&
              write_member(body, "additional_files", archive_path, error) &&
              write_member(body, "stdin", order->stdin_path, error);
    fputs(json_print(settings) + 1, body); /* after its own opening brace */
    json_object_put(settings);
    return stream_close(body, ok, error);
}

static void write_request(void *payload)
{
    struct parcel *parcel = payload;
    char *archive = parcel->order.run_script ? xasprintf("%s/files.zip", parcel->folder) : NULL;

    parcel->ok = (!archive || write_archive(&parcel->order, archive, &parcel->error)) &&
                 write_body(parcel, archive, &parcel->error);
    free(archive);
}

const struct work_type judge0_request_write = {write_request, parcel_release};
