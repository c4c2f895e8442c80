/* The file as a whole, and the sections that need little more than a table. */
#include "gateway/config/config.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unictype.h>
#include <unistd.h>
#include <unistr.h>

#include "gateway/config/backends.h"
#include "gateway/config/entry.h"
#include "gateway/config/redis.h"
#include "gateway/config/settings.h"
#include "gateway/config/url.h"
#include "protocol/base/file.h"
#include "protocol/base/text.h"

#define MAX_FILE_BYTES MIB
#define API_PATH "/api/v1"
#define TOKEN_ALPHABET TEXT_ALPHANUMERIC "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"
#define TOKEN_LENGTH 1024

/* The Server's limits. */
#define RUNNER_NAME_LENGTH 128
#define TAG_LENGTH 64
#define MAX_TAGS 16

/* How much of the file a command needs. */
enum scope {
    SCOPE_ALL,
    SCOPE_WITHOUT_SERVER,
    SCOPE_REDIS,
};

static const struct setting top_settings[] = {
    {"state_dir", SETTING_PATH, MEMBER(config, state_dir), .fallback = "aj-gateway-state"},
    {0},
};

static const struct setting server_settings[] = {
    {"url", SETTING_URL, MEMBER(config, server.url), .required = true},
    {"lease", SETTING_DURATION, MEMBER(config, server.lease_ms), .fallback = "10m",
     .min = SECOND_MS, .max = HOUR_MS},
    {"ca_file", SETTING_FILE, MEMBER(config, server.ca_file)},
    {"proxy", SETTING_TEXT, MEMBER(config, server.proxy)},
    {0},
};

static const struct setting runner_settings[] = {
    {"name", SETTING_TEXT, MEMBER(config, runner.name), .max = RUNNER_NAME_LENGTH},
    {"external", SETTING_BOOLEAN, MEMBER(config, runner.external)},
    {"tags", SETTING_LIST, MEMBER(config, runner.tags), .max = TAG_LENGTH},
    {"key_path", SETTING_PATH, MEMBER(config, runner.key_path)},
    {0},
};

static const struct setting pool_settings[] = {
    {"name", SETTING_TEXT, MEMBER(config, pool.name)},
    {"priority", SETTING_INTEGER, MEMBER(config, pool.priority), .min = -1000000, .max = 1000000},
    {"max_slots", SETTING_INTEGER, MEMBER(config, pool.max_slots), .min = 1, .max = 1000000},
    {0},
};

static const struct setting listen_settings[] = {
    {"listen", SETTING_ADDRESS, MEMBER(config, http.listen)},
    {0},
};

static const struct setting http_settings[] = {
    {"listen", SETTING_ADDRESS, MEMBER(config, http.listen)},
    {"token", SETTING_SECRET, MEMBER(config, http.token)},
    {0},
};

static const struct setting notify_settings[] = {
    {"url", SETTING_SECRET, MEMBER(config, notify.url)},
    {"ca_file", SETTING_FILE, MEMBER(config, notify.ca_file)},
    {"proxy", SETTING_TEXT, MEMBER(config, notify.proxy)},
    {0},
};

static const struct setting jobs_settings[] = {
    {"patience", SETTING_DURATION, MEMBER(config, jobs.patience_ms), .fallback = "5m", .min = 1,
     .max = 30 * DAY_MS},
    {"stop_grace", SETTING_DURATION, MEMBER(config, jobs.stop_grace_ms), .fallback = "10s",
     .max = DAY_MS},
    {"max_parked", SETTING_INTEGER, MEMBER(config, jobs.max_parked), .fallback = "1000",
     .max = 1000000},
    {"history", SETTING_DURATION, MEMBER(config, jobs.history_ms), .fallback = "90d",
     .min = SECOND_MS, .max = 3650 * DAY_MS},
    {"history_size", SETTING_SIZE, MEMBER(config, jobs.history_bytes), .fallback = "256MiB",
     .min = 16 * KIB},
    {0},
};

static const struct setting cache_settings[] = {
    {"max_size", SETTING_SIZE, MEMBER(config, cache.max_bytes), .fallback = "10GiB", .min = 1},
    {0},
};

static const char *const log_levels[] = {[LOG_LEVEL_DEBUG] = "debug",
                                         [LOG_LEVEL_INFO] = "info",
                                         [LOG_LEVEL_WARNING] = "warning",
                                         [LOG_LEVEL_ERROR] = "error",
                                         NULL};

static const char *const log_formats[] = {
    [LOG_FORMAT_TEXT] = "text", [LOG_FORMAT_JSON] = "json", NULL};

static const struct setting log_settings[] = {
    {"level", SETTING_CHOICE, MEMBER(config, log.level), .fallback = "info", .choices = log_levels},
    {"format", SETTING_CHOICE, MEMBER(config, log.format), .fallback = "text",
     .choices = log_formats},
    {0},
};

static const struct setting judging_settings[] = {
    {"policy", SETTING_BOOLEAN, MEMBER(judging_config, policy), .fallback = "true"},
    {"retries", SETTING_INTEGER, MEMBER(judging_config, retries), .fallback = "3", .max = 100},
    {"spread", SETTING_BOOLEAN, MEMBER(judging_config, spread), .fallback = "true"},
    {"stop_early", SETTING_BOOLEAN, MEMBER(judging_config, stop_early), .fallback = "false"},
    {"output_only", SETTING_BOOLEAN, MEMBER(judging_config, output_only)},
    {"trials", SETTING_BOOLEAN, MEMBER(judging_config, trials)},
    {0},
};

static bool runs_solutions(const struct config *config)
{
    for (size_t i = 0; i < config->backend_count; i++)
        if (config->backends[i].kind == ADAPTER_EXECUTOR &&
            backend_is_capacity(&config->backends[i]))
            return true;
    return false;
}

static void settle_output_only(const struct config_entry *entry, struct config *config)
{
    bool listed = false;

    for (size_t i = 0; i < config->backend_count; i++)
        listed |= config->backends[i].lists_output_only;
    if (!entry_is_given(entry))
        config->judging.output_only = listed || runs_solutions(config);
    else if (listed && !config->judging.output_only)
        entry_report(entry, "remove this key, or the type from the executor's problem_types",
                     "is not true, but an executor lists that type");
}

static void settle_trials(const struct config_entry *entry, struct config *config)
{
    if (!entry_is_given(entry))
        config->judging.trials = runs_solutions(config) && !config->runner.external;
    else if (config->judging.trials && config->runner.external)
        entry_report(entry, "remove this key, or runner.external",
                     "is true, but the Server gives no trials to an external Runner");
}

/* The runner and the backends must have been read. */
static void read_judging(const struct config_entry *section, struct config *config)
{
    struct config_entry output_only = entry_member(section, "output_only");
    struct config_entry trials = entry_member(section, "trials");

    if (!settings_read_section(section, judging_settings, &config->judging))
        return;
    settle_output_only(&output_only, config);
    settle_trials(&trials, config);
}

static void check_server(const struct config_entry *section, const struct config *config)
{
    struct config_entry proxy = entry_member(section, "proxy");

    if (config->server.proxy)
        url_check_proxy(&proxy, config->server.proxy);
}

static bool has_capital(const char *text)
{
    const uint8_t *rest = (const uint8_t *)text;
    ucs4_t character;

    while ((rest = u8_next(&character, rest)))
        if (uc_is_upper(character))
            return true;
    return false;
}

static void check_runner(const struct config_entry *section, const struct config *config)
{
    const struct string_list *tags = &config->runner.tags;
    struct config_entry entry = entry_member(section, "tags");

    if (tags->count > MAX_TAGS)
        entry_report(&entry, "remove some", "has more than the Server's %d tags", MAX_TAGS);
    for (size_t i = 0; i < tags->count; i++)
        if (has_capital(tags->items[i]))
            entry_report(&entry, "write tags in lower case", "has a capital letter in \"%s\"",
                         tags->items[i]);
}

static void check_http(const struct config_entry *section, const struct config *config)
{
    struct config_entry listen = entry_member(section, "listen");
    struct config_entry token = entry_member(section, "token");
    struct config_entry token_file = entry_member(section, "token_file");

    if (config->http.listen && !entry_is_given(&token) && !entry_is_given(&token_file) &&
        !url_address_is_loopback(config->http.listen))
        entry_report(&listen, "add \"token:\" or \"token_file:\", or listen at 127.0.0.1",
                     "is not a loopback address, so it needs a token");
    /* Nothing else comes through a browser's header unchanged. */
    if (config->http.token && !text_is_made_of(config->http.token, TOKEN_ALPHABET, TOKEN_LENGTH))
        entry_report(
            entry_is_given(&token) ? &token : &token_file, "make one with `openssl rand -hex 16`",
            "is not %d or fewer ASCII letters, digits and punctuation marks", TOKEN_LENGTH);
}

static void check_notify(const struct config_entry *section, const struct config *config)
{
    struct config_entry url = entry_member(section, "url");
    struct config_entry url_file = entry_member(section, "url_file");
    struct config_entry proxy = entry_member(section, "proxy");

    if (config->notify.url)
        url_check_secret(entry_is_given(&url) ? &url : &url_file, config->notify.url);
    if (config->notify.proxy)
        url_check_proxy(&proxy, config->notify.proxy);
}

static const struct section {
    const char *name;
    const struct setting *settings;
    void (*check)(const struct config_entry *section,
                  const struct config *config); /* may be NULL */
} sections[] = {
    {"server", server_settings, check_server}, {"runner", runner_settings, check_runner},
    {"http", http_settings, check_http},       {"jobs", jobs_settings, NULL},
    {"cache", cache_settings, NULL},           {"log", log_settings, NULL},
    {"notify", notify_settings, check_notify},
};

/* `redis` must have been read. No namespace has a slash, so none can be a pool's. */
static void read_pool(const struct config_entry *root, struct config *config)
{
    struct config_entry section = entry_member(root, "pool");
    struct config_entry redis = entry_member(root, "redis");
    struct config_entry name = entry_member(&section, "name");
    struct config_entry priority = entry_member(&section, "priority");

    settings_read_section(&section, pool_settings, config);
    if (config->pool.priority && !entry_is_given(&name))
        entry_report(&priority, "give each Runner that shares the backends the same pool.name",
                     "has no effect without pool.name");
    if (config->pool.name && entry_check_name(&name, config->pool.name) && !config->redis.url)
        entry_report(&name,
                     entry_is_given(&redis) ? "add redis.url, the same for each Runner of the pool"
                                            : "add \"redis:\" with the same url for each Runner "
                                              "of the pool, and a namespace for each",
                     "needs a Redis that other Runners can reach, and the private one is not");
    config->redis.pool_namespace = config->pool.name ? xasprintf("pool/%s", config->pool.name)
                                                     : xstrdup(config->redis.namespace);
}

static void check_state_dir(const struct config_entry *root, const char *path)
{
    struct config_entry entry = entry_member(root, "state_dir");
    struct stat status;

    if (path && stat(path, &status) == 0 && !S_ISDIR(status.st_mode))
        entry_report(&entry, "name a folder; a missing one is created", "%s is not a folder", path);
}

static void read_root(const struct config_entry *root, enum scope scope, struct config *config)
{
    struct config_entry redis = entry_member(root, "redis");
    struct config_entry backends = entry_member(root, "backends");
    struct config_entry judging = entry_member(root, "judging");
    struct string_list known = {0};
    struct config_problems ignored = {0};

    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        struct config_entry section = entry_member(root, sections[i].name);

        if (scope == SCOPE_WITHOUT_SERVER && sections[i].settings == server_settings)
            section.problems = &ignored;
        string_list_add(&known, sections[i].name);
        if (settings_read_section(&section, sections[i].settings, config) && sections[i].check)
            sections[i].check(&section, config);
    }
    settings_read(root, top_settings, config, &known);
    check_state_dir(root, config->state_dir);
    string_list_add(&known, "redis");
    redis_config_read(&redis, &config->redis);
    string_list_add(&known, "pool");
    read_pool(root, config);
    string_list_add(&known, "backends");
    backends_read(&backends, config);
    string_list_add(&known, "judging");
    read_judging(&judging, config);
    entry_reject_unknown_keys(root, &known);
    config_problems_clear(&ignored);
    string_list_clear(&known);
}

static void read_way_to_redis(const struct config_entry *root, struct config *config)
{
    struct config_entry redis = entry_member(root, "redis");
    struct string_list known = {0};
    struct config_problems ignored = {0};
    struct config_entry optional = *root;

    optional.problems = &ignored;
    redis_config_read(&redis, &config->redis);
    settings_read(config->redis.url ? &optional : root, top_settings, config, &known);
    struct config_entry http = entry_member(&optional, "http");
    settings_read(&http, listen_settings, config, &known);
    config_problems_clear(&ignored);
    string_list_clear(&known);
}

static char *host_name(void)
{
    char name[HOST_NAME_MAX + 1] = "";

    if (gethostname(name, sizeof name) != 0 || !*name)
        return xstrdup("aj-gateway");
    return text_clean(name, strlen(name), RUNNER_NAME_LENGTH);
}

/* Fills in what a table cannot say. */
static void complete(struct config *config)
{
    char *url = config->server.url;
    size_t length = url ? strlen(url) : 0;

    if (url &&
        (length < strlen(API_PATH) || !text_equal(url + length - strlen(API_PATH), API_PATH))) {
        config->server.url = xasprintf("%s" API_PATH, url);
        free(url);
    }
    if (!config->runner.name)
        config->runner.name = host_name();
    if (!config->runner.key_path)
        config->runner.key_path = xasprintf("%s/identity.key", config->state_dir);
}

static struct yaml_value *read_document(const char *path, struct config_problems *problems)
{
    struct buffer contents = {0};
    struct error error;
    int line;

    if (!file_read(path, MAX_FILE_BYTES, &contents, &error)) {
        bool is_forbidden = access(path, R_OK) != 0 && errno == EACCES;

        config_problems_add(
            problems, 0, error.text,
            is_forbidden ? "run this as a user who may read it, as with sudo -u aj-gateway"
                         : "name the configuration with -c FILE; `aj-gateway init` writes one");
        return NULL;
    }
    struct yaml_value *document = yaml_read(buffer_text(&contents), contents.length, &line, &error);
    if (!document)
        config_problems_add(problems, line, error.text,
                            "correct the YAML; the settings are checked once it can be read");
    buffer_clear(&contents);
    return document;
}

/* Links are not resolved: a mounted or deployed file is often one, whose target changes. */
static char *absolute_path(const char *path, struct config_problems *problems)
{
    char here[PATH_MAX];
    struct error error;

    if (*path == '/')
        return xstrdup(path);
    if (getcwd(here, sizeof here))
        return path_within(here, path);
    error_write_errno(&error, "cannot find the current folder");
    config_problems_add(problems, 0, error.text, "name the configuration by its absolute path");
    return NULL;
}

static void read_file(struct config *config, enum scope scope, struct config_problems *problems)
{
    struct yaml_value *document = read_document(config->path, problems);

    if (!document)
        return;
    char *scratch = xstrdup(config->path);
    struct config_entry root = {.value = document,
                                .line = document->line,
                                .folder = dirname(scratch),
                                .problems = problems};
    bool is_usable =
        !entry_is_given(&root) ||
        entry_expect(&root, YAML_KIND_MAP, "start from the file that `aj-gateway init` writes");

    if (is_usable && scope == SCOPE_REDIS) {
        read_way_to_redis(&root, config);
        backends_read_names(&root, config);
    } else if (is_usable) {
        read_root(&root, scope, config);
    }
    free(scratch);
    yaml_value_free(document);
}

static struct config *load(const char *path, enum scope scope, struct config_problems *problems)
{
    struct config *config = xcalloc(1, sizeof *config);

    *problems = (struct config_problems){0};
    config->path = absolute_path(path, problems);
    if (config->path)
        read_file(config, scope, problems);
    if (problems->count) {
        config_free(config);
        return NULL;
    }
    if (scope != SCOPE_REDIS)
        complete(config);
    return config;
}

struct config *config_load(const char *path, struct config_problems *problems)
{
    return load(path, SCOPE_ALL, problems);
}

struct config *config_load_without_server(const char *path, struct config_problems *problems)
{
    return load(path, SCOPE_WITHOUT_SERVER, problems);
}

struct config *config_load_redis(const char *path, struct config_problems *problems)
{
    return load(path, SCOPE_REDIS, problems);
}

const struct config *config_hold(const struct config *config)
{
    ((struct config *)config)->holds++;
    return config;
}

void config_free(const struct config *held)
{
    struct config *config = (struct config *)held;

    if (!config || config->holds-- > 0)
        return;
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        settings_clear(sections[i].settings, config);
    settings_clear(top_settings, config);
    settings_clear(pool_settings, config);
    redis_config_clear(&config->redis);
    backends_clear(config);
    free(config->path);
    free(config);
}
