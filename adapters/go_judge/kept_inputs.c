#include "adapters/go_judge/kept_inputs.h"

#include <inttypes.h>
#include <uthash.h>

#include "adapters/go_judge/cleanup.h"
#include "protocol/base/file.h"
#include "protocol/base/log.h"
#include "protocol/base/text.h"
#include "protocol/base/timer.h"

#define KEEP_MS HOUR_MS
#define REMOVAL_MS (5 * SECOND_MS)
#define TINY_BYTES KIB
#define MAX_INPUTS 2000 /* a sweep must be able to list those of several gateways */

struct kept_input {
    char *key;
    char *id;
    UT_hash_handle hh;
};

struct go_judge_inputs {
    struct go_judge *service;
    const char *name; /* NULL while none is kept or on its way */
    struct timer *expiry;
    struct kept_input *by_key;
    int64_t bytes;
    int64_t max_bytes;
    int64_t room_due_at; /* until then, dropped ones may still fill the store */
};

static const struct kept_input *find(const struct go_judge_inputs *inputs, const char *key)
{
    struct kept_input *input = NULL;

    if (key)
        HASH_FIND_STR(inputs->by_key, key, input);
    return input;
}

/* NULL unless it is new and there is room for it. */
static char *key_to_add(const struct go_judge_inputs *inputs, const char *path, int64_t *bytes)
{
    char *key = inputs->service->judge.keeps_inputs ? file_identity(path, bytes) : NULL;

    if (key && *bytes > TINY_BYTES && !find(inputs, key) &&
        *bytes <= inputs->max_bytes - inputs->bytes && HASH_COUNT(inputs->by_key) < MAX_INPUTS)
        return key;
    free(key);
    return NULL;
}

const char *kept_inputs_find(const struct go_judge_inputs *inputs, const char *path)
{
    int64_t bytes;
    char *key = inputs->by_key ? file_identity(path, &bytes) : NULL;
    const struct kept_input *input = find(inputs, key);

    free(key);
    return input ? input->id : NULL;
}

const char *kept_inputs_name_for(struct go_judge_inputs *inputs, const char *path)
{
    int64_t bytes;
    char *key = key_to_add(inputs, path, &bytes);

    if (!key)
        return NULL;
    free(key);
    if (!inputs->name) {
        inputs->name = cleanup_reserve_name(inputs->service->cleanup, KEEP_MS);
        timer_set(inputs->expiry, KEEP_MS);
    }
    return inputs->name;
}

bool kept_inputs_add(struct go_judge_inputs *inputs, const char *path, const char *name,
                     const char *id)
{
    int64_t bytes;
    char *key = text_equal(name, inputs->name) ? key_to_add(inputs, path, &bytes) : NULL;

    if (!key)
        return false;
    struct kept_input *input = xcalloc(1, sizeof *input);

    *input = (struct kept_input){.key = key, .id = xstrdup(id)};
    HASH_ADD_KEYPTR(hh, inputs->by_key, key, strlen(key), input);
    inputs->bytes += bytes;
    return true;
}

void kept_inputs_drop(struct go_judge_inputs *inputs)
{
    struct kept_input *input = inputs->by_key, *next;

    if (!inputs->name)
        return;
    HASH_CLEAR(hh, inputs->by_key);
    for (; input; input = next) {
        next = input->hh.next;
        free(input->key);
        free(input->id);
        free(input);
    }
    inputs->bytes = 0;
    timer_stop(inputs->expiry);
    cleanup_release_name(inputs->name);
    inputs->name = NULL;
    cleanup_sweep_soon(inputs->service->cleanup);
}

bool kept_inputs_make_room(struct go_judge_inputs *inputs)
{
    if (inputs->bytes > 0) {
        inputs->max_bytes = inputs->bytes / 2;
        log_warning("backend %s: its file store is full, so it keeps no more than %" PRId64
                    " KiB of inputs from now on; give it more room, or lower `keep_inputs`",
                    inputs->service->setup->name, inputs->max_bytes / KIB);
        kept_inputs_drop(inputs);
        inputs->room_due_at = clock_steady_ms() + REMOVAL_MS;
    }
    return clock_steady_ms() < inputs->room_due_at;
}

static void on_expired(void *inputs)
{
    kept_inputs_drop(inputs);
}

struct go_judge_inputs *kept_inputs_new(struct go_judge *service)
{
    struct go_judge_inputs *inputs = xcalloc(1, sizeof *inputs);

    inputs->service = service;
    inputs->expiry = timer_new(service->setup->loop, on_expired, inputs);
    inputs->max_bytes = service->options->kept_input_bytes;
    return inputs;
}

void kept_inputs_free(struct go_judge_inputs *inputs)
{
    kept_inputs_drop(inputs);
    timer_free(inputs->expiry);
    free(inputs);
}
