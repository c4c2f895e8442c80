#include "adapters/shared/plan_writer.h"

#include <inttypes.h>
#include <string.h>

#include "adapters/shared/stream.h"

void plan_put_number(FILE *plan, int64_t number)
{
    fprintf(plan, "%" PRId64 " ", number);
}

void plan_put_bytes(FILE *plan, const void *bytes, size_t length)
{
    struct error never_set;

    fputc(':', plan);
    stream_to_base64url(plan, bytes, length, &never_set);
    fputc(' ', plan);
}

void plan_put_text(FILE *plan, const char *text)
{
    plan_put_bytes(plan, text, strlen(text));
}

void plan_put_texts(FILE *plan, const struct string_list *texts)
{
    for (size_t i = 0; i < texts->count; i++)
        plan_put_text(plan, texts->items[i]);
}

void plan_put_list(FILE *plan, const struct string_list *texts)
{
    plan_put_number(plan, (int64_t)texts->count);
    plan_put_texts(plan, texts);
}

bool plan_put_inline_piece(FILE *plan, const char *path, int64_t size, struct error *error)
{
    plan_put_number(plan, false); /* it is not from a cache */
    fputc(':', plan);
    bool ok = stream_part_of(path, 0, size, stream_to_base64url, plan, error);
    fputc(' ', plan);
    return ok;
}

void plan_start_build(FILE *plan, const struct toolchain *toolchain,
                      const struct string_list *environment)
{
    plan_put_number(plan, BUILD_TIME_MS); /* of processor time, on the clock, and idle */
    plan_put_number(plan, BUILD_TIME_MS);
    plan_put_number(plan, BUILD_TIME_MS);
    plan_put_number(plan, BUILD_MEMORY_BYTES);
    plan_put_number(plan, BUILD_LOG_BYTES);
    plan_put_number(plan, 0); /* nothing is skipped */
    plan_put_list(plan, &toolchain->build);
    plan_put_list(plan, environment);
    plan_put_number(plan, 0); /* the input has no pieces */
    plan_put_number(plan, 1); /* the only file is the source */
    plan_put_text(plan, toolchain->source_name);
}

void plan_start_run(FILE *plan, const struct run_limits *limits, int64_t skip_bytes)
{
    plan_put_number(plan, run_stop_time_ms(limits->time_ms));
    plan_put_number(plan, run_wall_limit_ms(limits->time_ms));
    plan_put_number(plan, run_idle_limit_ms(limits->time_ms));
    plan_put_number(plan, limits->memory_bytes);
    plan_put_number(plan, limits->output_bytes);
    plan_put_number(plan, skip_bytes);
}
