/* The configuration, read whole and checked before anything uses it. Every path is absolute, and
 * every default is filled in. */
#pragma once

#include "adapters/adapter.h"
#include "gateway/config/hours.h"
#include "protocol/base/log.h"
#include "protocol/base/sha256.h"

#define CONFIG_DEFAULT_PATH "aj-gateway.yml"
#define CONFIG_SYSTEM_PATH "/etc/aj-gateway/aj-gateway.yml"

struct server_config {
    char *url;     /* ends in /api/v1 */
    char *ca_file; /* may be NULL */
    char *proxy;   /* may be NULL */
    int64_t lease_ms;
};

struct runner_config {
    char *name;
    bool external;
    struct string_list tags;
    char *key_path;
};

struct redis_address {
    char *host;
    int port;
};

/* Each file may be NULL. */
struct redis_tls {
    bool is_on;
    char *ca_file;
    char *cert_file;
    char *key_file; /* set if `cert_file` is */
};

struct redis_config {
    /* NULL for a private Redis alone: with Sentinels it is a placeholder. It may hold a password,
     * so never print it. */
    char *url;
    char *namespace;
    char *pool_namespace; /* of what a pool's Runners share; `namespace` without `pool.name` */
    char *username;       /* from its own key or from `url`; may be NULL */
    char *password;       /* the same */
    int64_t database;
    struct redis_tls tls;

    /* From `url`, one or the other. */
    char *socket_path;
    struct redis_address address;

    /* In place of those. */
    struct string_list sentinels;
    struct redis_address *sentinel_addresses; /* one for each */
    char *master;
    char *sentinel_username; /* may be NULL */
    char *sentinel_password; /* the same */
};

struct pool_config {
    char *name;        /* NULL unless the backends are shared with other Runners */
    int64_t priority;  /* the lower number goes first */
    int64_t max_slots; /* 0 for no cap */
};

struct http_config {
    char *listen; /* host:port; NULL for no listener */
    char *token;  /* may be NULL, if `listen` is loopback */
};

/* Each may be NULL. */
struct notify_config {
    char *url; /* whoever has it can post, so never print it */
    char *ca_file;
    char *proxy;
};

struct jobs_config {
    int64_t patience_ms;
    int64_t stop_grace_ms;
    int64_t max_parked;
    int64_t history_ms;
    int64_t history_bytes;
};

struct judging_config {
    bool policy;
    int64_t retries; /* of one lost test */
    bool spread;
    bool stop_early;
    bool output_only;
    bool trials;
};

struct cache_config {
    int64_t max_bytes;
};

struct log_config {
    enum log_level level;
    enum log_format format;
};

struct backend_config {
    char *name;
    const struct adapter *adapter;
    void *options;
    struct sha256 digest; /* of the adapter, its own keys and the languages, secrets included */
    struct sha256 site;   /* of the keys that say where a grader keeps what it is sent */
    enum adapter_kind kind;
    bool checkers_only;
    bool shadow;         /* it gets copies of jobs, and its results are only compared */
    bool drained;        /* until an operator first enables it */
    struct hours *hours; /* NULL for always */
    bool lists_languages;
    bool lists_output_only; /* an executor did; the type is then not among its `problem_types` */
    char *group;            /* the backend's name unless given */
    int64_t slots;
    int64_t priority;
    int64_t timeout_ms; /* 0 unless given */
    double time_factor; /* how many times longer it takes than the limits assume */
    struct string_list problem_types;

    /* Unless they are given, an executor has every official language here, and a grader has none,
     * which means any. */
    struct backend_language *languages;
    size_t language_count;
    struct language_description *descriptions; /* one for each; what an unofficial one points to */
};

/* Whether a backend that is open can go on with these settings. */
bool backend_is_same(const struct backend_config *a, const struct backend_config *b);

/* Whether it makes room for jobs, which a shadow or a backend for checkers does not. */
bool backend_is_capacity(const struct backend_config *backend);

struct config {
    int holds;
    char *path;
    char *state_dir;
    struct server_config server;
    struct runner_config runner;
    struct redis_config redis;
    struct pool_config pool;
    struct http_config http;
    struct notify_config notify;
    struct jobs_config jobs;
    struct judging_config judging;
    struct cache_config cache;
    struct log_config log;
    struct backend_config *backends;
    size_t backend_count;
};

/* NULL if there is none of that name. */
const struct backend_config *config_find_backend(const struct config *config, const char *name);

struct config_problem {
    int line; /* 0 if it concerns the whole file */
    char *message;
    char *remedy;
};

struct config_problems {
    struct config_problem *items; /* in the order of their lines */
    size_t count;
};

/* Returns NULL if anything is wrong, and then `problems` lists all of it. It changes no file. */
struct config *config_load(const char *path, struct config_problems *problems);

/* For a command that never calls the Server. `server` may be missing or wrong, and `server.url` is
 * then NULL. */
struct config *config_load_without_server(const char *path, struct config_problems *problems);

/* For a command that only talks to Redis, perhaps from another machine. It reads `state_dir`,
 * `redis`, and each backend's `name`, `group` and `drained`; the rest may be missing or
 * wrong. So may `state_dir`, unless Redis is the private one, and `http.listen`; each is then NULL.
 */
struct config *config_load_redis(const char *path, struct config_problems *problems);

/* Work under way outlives a reload, so it holds its configuration. Each hold takes one more
 * config_free(), which allows NULL. Only on the loop's thread. */
const struct config *config_hold(const struct config *config);
void config_free(const struct config *held);

void config_problems_clear(struct config_problems *problems);

/* A commented configuration, for `init`. */
extern const char config_template[];
