#include "gateway/doctor/speed.h"

#include <math.h>
#include <sys/param.h>

#include "gateway/doctor/findings.h"
#include "gateway/doctor/specimen.h"
#include "protocol/base/buffer.h"
#include "protocol/base/text.h"

/* Two timings of one machine can differ by a tenth. */
#define TOLERATED_RATIO 1.2

static bool is_timed(const struct examination *examination)
{
    return examination->time_ms && !backend_config(examination->backend)->checkers_only;
}

static bool are_peers(const struct examination *a, const struct examination *b)
{
    return is_timed(a) && is_timed(b) &&
           text_equal(backend_config(a->backend)->group, backend_config(b->backend)->group) &&
           specimen_source(a->timed_in->language) == specimen_source(b->timed_in->language);
}

static double counted_ms(const struct examination *examination)
{
    return (double)examination->time_ms / backend_config(examination->backend)->time_factor;
}

/* Of equally fast machines, only the first is. */
static bool is_fastest(const struct examination *one, const struct examination *all, size_t count)
{
    for (const struct examination *other = all; other < all + count; other++)
        if (are_peers(one, other) &&
            (other->time_ms < one->time_ms || (other->time_ms == one->time_ms && other < one)))
            return false;
    return is_timed(one);
}

/* The fastest machine keeps its factor, and the others are measured against it. */
static void compare_with(const struct examination *fastest, const struct examination *all,
                         size_t count, json_object *findings)
{
    struct buffer remedy = {0};
    double least_ms = INFINITY;
    double most_ms = 0;

    buffer_add_text(&remedy, "if they were idle, split the group or set time_factor");
    for (const struct examination *peer = all; peer < all + count; peer++) {
        if (!are_peers(fastest, peer))
            continue;
        buffer_printf(&remedy, "%s %.2f on %s", most_ms > 0 ? "," : " to",
                      (double)peer->time_ms / counted_ms(fastest),
                      backend_config(peer->backend)->name);
        least_ms = MIN(least_ms, counted_ms(peer));
        most_ms = MAX(most_ms, counted_ms(peer));
    }
    if (most_ms > least_ms * TOLERATED_RATIO)
        findings_warning(findings, backend_config(fastest->backend)->group, buffer_text(&remedy),
                         "the machines of this group differ: one program counts as %.0f to %.0f "
                         "ms, so a verdict can depend on where it ran",
                         least_ms, most_ms);
    buffer_clear(&remedy);
}

void speed_compare_groups(const struct examination *examinations, size_t count,
                          json_object *findings)
{
    for (size_t i = 0; i < count; i++)
        if (is_fastest(&examinations[i], examinations, count))
            compare_with(&examinations[i], examinations, count, findings);
}
