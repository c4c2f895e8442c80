#include "gateway/cli/doctor/redis_check.h"

#include <string.h>

#include "gateway/cli/doctor/findings.h"
#include "gateway/redis/client.h"
#include "gateway/redis/private_redis.h"
#include "gateway/redis/sentinels.h"
#include "protocol/base/child.h"
#include "protocol/base/text.h"

#define SUBJECT "Redis"
#define OLDEST_VERSION 6
#define VERSION_MARK " v="
#define SENTINEL_GRACE_MS (10 * SECOND_MS) /* each answers or fails before that */

struct redis_check {
    struct loop *loop;
    json_object *facts;
    json_object *findings;
};

static void note_version(struct redis_check *check, const char *version)
{
    json_set_string(check->facts, "version", version);
    if (strtol(version, NULL, 10) < OLDEST_VERSION)
        findings_problem(check->findings, SUBJECT, "upgrade it",
                         "version %s is too old; the gateway needs %d or later", version,
                         OLDEST_VERSION);
}

static void note_persistence(struct redis_check *check, bool has_log)
{
    json_set_string(check->facts, "persistence", has_log ? "appendonly" : "none");
    if (!has_log)
        findings_warning(check->findings, SUBJECT, "set `appendonly yes` in its configuration",
                         "it keeps no log on disk, so a restart loses the latest results");
}

static void note_eviction(struct redis_check *check, const char *policy, bool has_limit)
{
    json_set_string(check->facts, "evictionPolicy", policy);
    if (policy && !text_equal(policy, "noeviction"))
        (has_limit ? findings_problem : findings_warning)(
            check->findings, SUBJECT, "set `maxmemory-policy noeviction` in its configuration",
            "its eviction policy is %s, so it drops records when it reaches `maxmemory`", policy);
}

static bool field_is(json_object *info, const char *name, const char *value)
{
    return text_equal(json_member_string(info, name), value);
}

static void note_info(struct redis_check *check, json_object *info)
{
    const char *version = json_member_string(info, "redis_version");

    if (!version) {
        findings_warning(check->findings, SUBJECT,
                         "see for yourself that it has `appendonly yes` and "
                         "`maxmemory-policy noeviction`",
                         "it refuses INFO, so its settings are unknown");
        return;
    }
    note_version(check, version);
    note_persistence(check, field_is(info, "aof_enabled", "1"));
    note_eviction(check, json_member_string(info, "maxmemory_policy"),
                  !field_is(info, "maxmemory", "0"));
    if (field_is(info, "role", "slave") || field_is(info, "cluster_enabled", "1"))
        findings_problem(check->findings, SUBJECT, "point redis.url at a single primary",
                         "it is a replica, or part of a cluster");
}

static void check_configured(struct redis_check *check, const struct redis_config *config)
{
    struct error error;
    json_object *info = redis_inspect(config, &error);

    json_set_bool(check->facts, "usable", info != NULL);
    if (info)
        note_info(check, info);
    else
        findings_problem(
            check->findings, SUBJECT,
            config->master ? "check redis.sentinels, redis.master and the passwords"
                           : "check that it runs, and redis.url, its password and redis.namespace",
            "cannot use it: %s", error.text);
    json_object_put(info);
}

static void on_master_found(void *context, const struct redis_address *master, const char *why)
{
    struct redis_check *check = context;

    (void)why;
    if (master) {
        char *address = xasprintf("%s:%d", master->host, master->port);

        json_set_string(check->facts, "master", address);
        free(address);
    }
    loop_stop(check->loop);
}

/* One Sentinel is enough for the gateway, so nothing else tells of those that are broken. */
static void check_sentinels(struct redis_check *check, const struct redis_config *config)
{
    check->loop = loop_new();
    struct sentinels *sentinels =
        sentinels_new(&(struct sentinels_setup){.loop = check->loop,
                                                .config = config,
                                                .grace_ms = SENTINEL_GRACE_MS,
                                                .found = on_master_found,
                                                .context = check});

    sentinels_search(sentinels);
    loop_run(check->loop);
    for (size_t i = 0; i < config->sentinels.count; i++)
        if (sentinels_trouble(sentinels, i))
            findings_warning(check->findings, SUBJECT, "a failover needs most of them: mend it",
                             "the Sentinel %s is of no use: %s", config->sentinels.items[i],
                             sentinels_trouble(sentinels, i));
    sentinels_free(sentinels);
    loop_free(check->loop);
}

static void on_version_read(void *context, struct child_result *result)
{
    struct redis_check *check = context;
    const char *mark = strstr(buffer_text(&result->output), VERSION_MARK);

    json_set_bool(check->facts, "usable", mark != NULL);
    if (mark) {
        const char *start = mark + strlen(VERSION_MARK);
        char *version = xstrndup(start, strcspn(start, " \n"));

        note_version(check, version);
        note_persistence(check, true);
        note_eviction(check, "noeviction", false);
        free(version);
    } else {
        findings_problem(check->findings, SUBJECT, "install redis-server, or set redis.url",
                         "the private Redis cannot start: %s",
                         result->finished ? "redis-server tells no version" : result->error.text);
    }
    loop_stop(check->loop);
}

static void check_private(struct redis_check *check)
{
    struct child_command command = {(char *[]){private_redis_program(), "--version", NULL},
                                    (char *[]){NULL}, "/"};

    check->loop = loop_new();
    child_run(check->loop, &command, "", KIB, on_version_read, check);
    loop_run(check->loop);
    loop_free(check->loop);
}

json_object *redis_check(const struct redis_config *config, json_object *findings)
{
    struct redis_check check = {.facts = json_new_object(), .findings = findings};

    json_set_bool(check.facts, "private", !config->url);
    if (config->sentinels.count)
        check_sentinels(&check, config);
    if (config->url)
        check_configured(&check, config);
    else
        check_private(&check);
    return check.facts;
}
