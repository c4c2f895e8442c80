#include "gateway/config/backends.h"

#include <strings.h>

#include "gateway/config/languages.h"
#include "gateway/config/settings.h"
#include "gateway/config/suggest.h"
#include "protocol/base/text.h"
#include "protocol/problem/package.h"

#define LIST_REMEDY "list the judges, each as \"- name: NAME\" with \"adapter:\" and its keys below"

/* All that the commands which steer the pool need. */
static const struct setting name_settings[] = {
    {"name", SETTING_TEXT, MEMBER(backend_config, name), .required = true},
    {"group", SETTING_TEXT, MEMBER(backend_config, group)},
    {"drained", SETTING_BOOLEAN, MEMBER(backend_config, drained)},
    {0},
};

static const struct setting settings[] = {
    {"slots", SETTING_INTEGER, MEMBER(backend_config, slots), .min = 1, .max = 10000},
    {"priority", SETTING_INTEGER, MEMBER(backend_config, priority), .min = -1000000,
     .max = 1000000},
    {"timeout", SETTING_DURATION, MEMBER(backend_config, timeout_ms), .min = 1, .max = DAY_MS},
    {"problem_types", SETTING_LIST, MEMBER(backend_config, problem_types), .max = 64},
    {"shadow", SETTING_BOOLEAN, MEMBER(backend_config, shadow)},
    {0},
};

static const struct setting executor_settings[] = {
    {"time_factor", SETTING_DECIMAL, MEMBER(backend_config, time_factor), .fallback = "1",
     .min = 100, .max = 10000},
    {"checkers_only", SETTING_BOOLEAN, MEMBER(backend_config, checkers_only)},
    {0},
};

static struct error suggest_adapters(void)
{
    struct string_list known = {0};

    for (const struct adapter *const *adapter = adapters; *adapter; adapter++)
        string_list_add(&known, (*adapter)->name);
    struct error remedy = suggest_all(&known);
    string_list_clear(&known);
    return remedy;
}

static const struct adapter *read_adapter(const struct config_entry *map)
{
    struct config_entry entry = entry_member(map, "adapter");

    if (!entry_is_given(&entry)) {
        entry_report(&entry, suggest_adapters().text, "is missing");
        return NULL;
    }
    char *name = entry_text(&entry, 0);
    const struct adapter *adapter = adapter_find(name);

    if (name && !adapter)
        entry_report(&entry, suggest_adapters().text, "\"%.80s\" is an unknown adapter", name);
    free(name);
    return adapter;
}

static void check_adapter_keys(const struct config_entry *map, const struct backend_config *backend)
{
    const struct adapter *adapter = backend->adapter;
    const struct setting_error *fault = adapter->check ? adapter->check(backend->options) : NULL;

    if (fault) {
        struct config_entry entry = entry_member(map, fault->key);

        entry_report(&entry, fault->remedy, "%s", fault->message);
    }
}

static void read_adapter_keys(const struct config_entry *map, struct backend_config *backend,
                              struct string_list *known, struct buffer *transcript)
{
    size_t problems_before = map->problems->count;
    struct config_entry transcribed = *map;

    backend->options = xcalloc(1, backend->adapter->options_size);
    transcribed.transcript = transcript;
    settings_read(&transcribed, backend->adapter->settings, backend->options, known);
    if (map->problems->count == problems_before)
        check_adapter_keys(map, backend);
    backend->kind = backend->adapter->kind(backend->options);
    if (backend->kind == ADAPTER_EXECUTOR)
        settings_read(map, executor_settings, backend, known);
    else
        settings_refuse(map, executor_settings, "an executor", known);
    entry_reject_unknown_keys(map, known);
}

static void read_hours(const struct config_entry *map, struct backend_config *backend,
                       struct string_list *known)
{
    static const struct setting table[] = {{"hours", SETTING_LIST, .max = 100}, {0}};
    struct config_entry entry = entry_member(map, "hours");
    struct string_list spans = {0};
    struct error error;

    settings_read(map, table, &spans, known);
    if (entry.value && entry.value->kind == YAML_KIND_LIST && entry.value->count == 0)
        entry_report(&entry, "list some, or remove the key", "is empty");
    if (spans.count)
        backend->hours = xcalloc(1, sizeof *backend->hours);
    for (size_t i = 0; i < spans.count; i++)
        if (!hours_add(backend->hours, spans.items[i], &error))
            entry_report(&entry, "write it as [\"Mon-Fri 22:00-06:00\", \"Sat-Sun\"]",
                         "has \"%s\", which %s", spans.items[i], error.text);
    string_list_clear(&spans);
}

static void read_keys(const struct config_entry *map, struct backend_config *backend,
                      struct buffer *transcript)
{
    const struct adapter *adapter = read_adapter(map);
    struct string_list known = {0};

    settings_read(map, name_settings, backend, &known);
    settings_read(map, settings, backend, &known);
    read_hours(map, backend, &known);
    string_list_add(&known, "adapter");
    string_list_add(&known, "languages");

    /* Without the adapter, only what holds for any backend can be checked. */
    backend->kind = ADAPTER_GRADER;
    backend->time_factor = 1;
    backend->adapter = adapter;
    if (adapter)
        read_adapter_keys(map, backend, &known, transcript);
    string_list_clear(&known);
}

/* The gateway judges output-only problems itself, so that type is no executor's. */
static void sift_executor_types(const struct config_entry *entry, struct backend_config *backend)
{
    struct string_list listed = backend->problem_types;

    backend->problem_types = (struct string_list){0};
    for (size_t i = 0; i < listed.count; i++) {
        if (text_equal(listed.items[i], STANDARD_IO_TYPE))
            string_list_add(&backend->problem_types, STANDARD_IO_TYPE);
        else if (text_equal(listed.items[i], OUTPUT_ONLY_TYPE))
            backend->lists_output_only = true;
        else
            entry_report(entry,
                         "an executor takes only " STANDARD_IO_TYPE " and " OUTPUT_ONLY_TYPE
                         "; others need a grader",
                         "has \"%s\", which this backend cannot judge", listed.items[i]);
    }
    string_list_clear(&listed);
}

static void check_problem_types(const struct config_entry *map, struct backend_config *backend)
{
    struct config_entry entry = entry_member(map, "problem_types");

    if (entry.value && entry.value->kind == YAML_KIND_LIST && entry.value->count == 0)
        entry_report(&entry, "list some, or remove the key", "is empty");
    if (backend->kind == ADAPTER_EXECUTOR)
        sift_executor_types(&entry, backend);
}

static void check_names(const struct config_entry *map, const struct backend_config *backend,
                        const struct config *config)
{
    struct config_entry name = entry_member(map, "name");
    struct config_entry group = entry_member(map, "group");

    if (backend->group)
        entry_check_name(&group, backend->group);
    if (!backend->name || !entry_check_name(&name, backend->name))
        return;
    for (const struct backend_config *other = config->backends; other < backend; other++) {
        if (text_equal(other->name, backend->name)) {
            entry_report(&name, "give each backend a name of its own",
                         "\"%s\" is the name of an earlier backend", backend->name);
            return;
        }
    }
}

static void fill_in_defaults(struct backend_config *backend)
{
    static const struct adapter unknown = {0};
    const struct adapter *adapter = backend->adapter ? backend->adapter : &unknown;
    const char *type =
        adapter->default_type ? adapter->default_type(backend->options) : adapter->problem_type;

    if (!backend->group)
        backend->group = xstrdup(backend->name);
    if (!backend->slots)
        backend->slots = adapter->slots ? adapter->slots : 1;
    if (!backend->timeout_ms)
        backend->timeout_ms = adapter->timeout_ms;
    if (!backend->problem_types.count)
        string_list_add(&backend->problem_types, type ? type : STANDARD_IO_TYPE);
}

static void check_external(const struct config_entry *map, const struct backend_config *backend,
                           const struct config *config)
{
    struct config_entry adapter = entry_member(map, "adapter");

    if (backend->adapter && backend->adapter->is_external && !config->runner.external)
        entry_report(&adapter, "set runner.external to true, in a gateway of its own",
                     "%s sends submissions outside the organisation, but runner.external is false",
                     backend->adapter->name);
}

/* Turns are taken within a backend, so two on one account could take each other's verdicts. */
static void check_account(const struct config_entry *map, const struct backend_config *backend,
                          const struct config *config)
{
    const struct adapter *adapter = backend->adapter;
    char *account = adapter->account ? adapter->account(backend->options) : NULL;
    struct config_entry username = entry_member(map, "username");

    for (const struct backend_config *other = config->backends; account && other < backend;
         other++) {
        char *others = other->adapter == adapter ? adapter->account(other->options) : NULL;

        if (others && strcasecmp(account, others) == 0)
            entry_report(&username, "give each backend an account of its own, or join the two",
                         "is the account of the backend \"%s\" too", other->name);
        free(others);
    }
    free(account);
}

/* Redis keeps this with each ticket, so a later release must come to the same. */
static struct sha256 digest_site(const struct config_entry *map,
                                 const struct backend_config *backend)
{
    static const char *const keys[] = {"url", "contest", "username"};
    struct string_list more = {0};
    struct buffer text = {0};

    buffer_add_text(&text, backend->adapter->name);
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        struct config_entry entry = entry_member(map, keys[i]);
        char *value = entry_is_given(&entry) ? entry_expand(&entry) : NULL;

        buffer_printf(&text, "\n%s", value ? value : "");
        while (text.data[text.length - 1] == '/')
            text.length--;
        free(value);
    }
    if (backend->adapter->describe_site)
        backend->adapter->describe_site(backend->options, &more);
    for (size_t i = 0; i < more.count; i++)
        buffer_printf(&text, "\n%s", more.items[i]);
    struct sha256 digest = sha256_of(text.data, text.length);

    string_list_clear(&more);
    buffer_clear(&text);
    return digest;
}

const struct backend_config *config_find_backend(const struct config *config, const char *name)
{
    for (size_t i = 0; i < config->backend_count; i++)
        if (text_equal(config->backends[i].name, name))
            return &config->backends[i];
    return NULL;
}

bool backend_is_capacity(const struct backend_config *backend)
{
    return !backend->checkers_only && !backend->shadow;
}

bool backend_is_same(const struct backend_config *a, const struct backend_config *b)
{
    bool same = a->adapter == b->adapter && text_equal(a->digest.hex, b->digest.hex) &&
                a->language_count == b->language_count;

    for (size_t i = 0; same && i < a->language_count; i++)
        same = text_equal(a->languages[i].id, b->languages[i].id);
    return same;
}

static void check_shadow(const struct config_entry *map, const struct backend_config *backend)
{
    struct config_entry shadow = entry_member(map, "shadow");

    if (backend->shadow && backend->checkers_only)
        entry_report(&shadow, "remove one of the two", "does not go with checkers_only");
}

static void add_backend(const struct config_entry *map, struct config *config)
{
    struct backend_config *backend = &config->backends[config->backend_count++];
    struct config_entry languages = entry_member(map, "languages");
    struct buffer transcript = {0};
    struct error warning;

    languages.transcript = &transcript;
    read_keys(map, backend, &transcript);
    check_names(map, backend, config);
    fill_in_defaults(backend);
    check_external(map, backend, config);
    check_shadow(map, backend);
    check_problem_types(map, backend);
    languages_read(&languages, backend);
    backend->digest = sha256_of(buffer_text(&transcript), transcript.length);
    buffer_clear(&transcript);
    if (map->problems->count)
        return;
    backend->site = digest_site(map, backend);
    check_account(map, backend, config);
    if (adapter_warns(backend->adapter, backend->options, &warning))
        log_warning("backend %s: %s", backend->name, warning.text);
}

static void check_some_judge(const struct config_entry *list, const struct config *config)
{
    for (size_t i = 0; i < config->backend_count; i++)
        if (backend_is_capacity(&config->backends[i]))
            return;
    if (config->backend_count)
        entry_report(
            list, "add a backend that runs solutions, or remove checkers_only or shadow from one",
            "are all checkers_only or shadows");
}

void backends_read(const struct config_entry *list, struct config *config)
{
    if (!entry_is_given(list)) {
        entry_report(list, LIST_REMEDY, "is missing");
        return;
    }
    if (!entry_expect(list, YAML_KIND_LIST, LIST_REMEDY))
        return;
    if (list->value->count == 0) {
        entry_report(list, LIST_REMEDY, "is empty");
        return;
    }

    config->backends = xcalloc(list->value->count, sizeof *config->backends);
    for (size_t i = 0; i < list->value->count; i++) {
        struct config_entry item = entry_child(list, i);

        if (entry_expect(&item, YAML_KIND_MAP, LIST_REMEDY))
            add_backend(&item, config);
    }
    check_some_judge(list, config);
}

void backends_read_names(const struct config_entry *root, struct config *config)
{
    struct config_problems ignored = {0};
    struct config_entry list = entry_member(root, "backends");
    struct string_list known = {0};
    size_t count = list.value ? list.value->count : 0;

    list.problems = &ignored;
    config->backends = xcalloc(count, sizeof *config->backends);
    for (size_t i = 0; i < count; i++) {
        struct config_entry item = entry_child(&list, i);
        struct backend_config backend = {0};

        settings_read(&item, name_settings, &backend, &known);
        if (backend.name)
            config->backends[config->backend_count++] = backend;
        else
            settings_clear(name_settings, &backend);
    }
    string_list_clear(&known);
    config_problems_clear(&ignored);
}

void backends_clear(struct config *config)
{
    for (size_t i = 0; i < config->backend_count; i++) {
        struct backend_config *backend = &config->backends[i];

        if (backend->adapter)
            settings_clear(backend->adapter->settings, backend->options);
        free(backend->options);
        free(backend->hours);
        settings_clear(name_settings, backend);
        settings_clear(settings, backend);
        languages_clear(backend);
    }
    free(config->backends);
}
