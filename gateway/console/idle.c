#include "gateway/console/idle.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "gateway/console/cells.h"
#include "gateway/console/output.h"
#include "protocol/base/text.h"

#define LOOK_EVERY_US 100000

struct remainder {
    int64_t count;
    bool may_grow; /* a claim from before the pause can still bring a job */
};

static struct remainder jobs_left(json_object *overview)
{
    struct remainder left = {.count = cell_number(overview, "heldJobs")};

    for (size_t i = 0; i < cell_count(overview, "instances"); i++)
        left.may_grow |= cell_number(cell_item(overview, "instances", i), "claiming") != 0;
    return left;
}

static struct remainder slots_left(json_object *overview, const char *name)
{
    for (size_t i = 0; i < cell_count(overview, "backends"); i++) {
        json_object *backend = cell_item(overview, "backends", i);

        if (text_equal(cell_text(backend, "name"), name))
            return (struct remainder){.count = cell_number(backend, "busy")};
    }
    return (struct remainder){0};
}

static bool look(struct visit *visit, const char *backend, struct remainder *left)
{
    json_object *overview = visit_view(visit, &(struct view){.kind = VIEW_OVERVIEW});

    if (!overview)
        return false;
    char *setting =
        backend ? xasprintf(CONTROL_DRAIN_PREFIX "%s", backend) : xstrdup(CONTROL_PAUSED);
    bool stands = json_has(json_member(overview, "control", json_type_object), setting);
    bool is_running = cell_count(overview, "instances") > 0;

    *left = backend ? slots_left(overview, backend) : jobs_left(overview);
    free(setting);
    json_object_put(overview);
    if (!is_running)
        return error_set(&visit->error, "no gateway is running any more");
    if (!stands)
        return error_set(&visit->error, "the %s has been lifted", backend ? "drain" : "pause");
    return true;
}

bool idle_await(struct visit *visit, const char *backend)
{
    struct remainder left, shown = {.count = -1};

    while (look(visit, backend, &left)) {
        if (!visit->arguments->json &&
            (left.count != shown.count || left.may_grow != shown.may_grow)) {
            output_line("%s: %" PRId64 "%s", backend ? "busy slots" : "jobs held", left.count,
                        left.may_grow ? ", and a claim is still open" : "");
            fflush(stdout);
        }
        if (left.count == 0 && !left.may_grow)
            return true;
        shown = left;
        usleep(LOOK_EVERY_US);
    }
    output_complaint("gave up waiting: %s", visit->error.text);
    return false;
}
