#include "gateway/console/visit.h"

#include "gateway/console/cells.h"
#include "gateway/console/output.h"
#include "gateway/console/since.h"
#include "protocol/base/text.h"

#define LIMIT_DIGITS 9

bool visit_begin(struct visit *visit, const struct arguments *arguments)
{
    *visit = (struct visit){.arguments = arguments};
    visit->config = command_load_redis_config(arguments, &visit->backends);
    if (!visit->config) {
        visit_end(visit);
        return false;
    }

    const struct config *config = visit->config;
    visit->client = redis_client_open(&config->redis, config->state_dir, &visit->error);
    if (!visit->client)
        error_prefix(&visit->error, "cannot read Redis");
    if (!visit->client && !config->redis.url)
        error_prefix(&visit->error, "no gateway is running with the state_dir %s",
                     config->state_dir);
    return true;
}

void visit_end(struct visit *visit)
{
    redis_client_close(visit->client);
    string_list_clear(&visit->backends);
    config_free(visit->config);
}

json_object *visit_view(struct visit *visit, const struct view *view)
{
    if (!visit->client)
        return NULL;
    json_object *document = redis_client_view(visit->client, view, &visit->error);

    if (!document)
        error_prefix(&visit->error, "cannot read Redis");
    return document;
}

enum exit_status visit_complain(const struct visit *visit)
{
    output_complaint("%s", visit->error.text);
    if (visit->arguments->json) {
        json_object *document = json_new_object();

        json_set_string(document, "error", visit->error.text);
        output_json(document);
    }
    return EXIT_RUN_TIME;
}

bool visit_narrow(const struct arguments *arguments, struct view *view)
{
    if (arguments->since && !since_parse(arguments->since, clock_wall_ms(), &view->since_ms)) {
        output_complaint("--since takes a duration or a date, such as 90m, 2030-01-31 or "
                         "\"2030-01-31 14:00\", and not \"%s\"",
                         arguments->since);
        return false;
    }
    if (arguments->limit && !text_is_made_of(arguments->limit, "0123456789", LIMIT_DIGITS)) {
        output_complaint("--limit takes a number, or 0 for all, and not \"%s\"", arguments->limit);
        return false;
    }
    if (arguments->limit)
        view->limit = strtoll(arguments->limit, NULL, 10);
    return true;
}

enum exit_status visit_show(const struct arguments *arguments, struct view view,
                            void (*print)(json_object *document))
{
    struct visit visit;

    if (!visit_narrow(arguments, &view) || !visit_begin(&visit, arguments))
        return EXIT_USAGE;
    json_object *document = visit_view(&visit, &view);
    enum exit_status status = EXIT_DONE;

    if (document && view.kind == VIEW_HISTORIES && !cell_count(document, "stories")) {
        error_set(&visit.error,
                  "no job or submission \"%s\" is known: it did not come to this Runner, or is "
                  "older than jobs.history",
                  view.id);
        status = visit_complain(&visit);
    } else if (!document) {
        status = visit_complain(&visit);
    } else if (arguments->json) {
        output_json(json_object_get(document));
    } else {
        print(document);
    }
    json_object_put(document);
    visit_end(&visit);
    return status;
}
