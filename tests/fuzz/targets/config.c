/* The gateway's configuration. A second part is what every file holds that it names. The machine's
 * own files and environment stay out of reach. */
#include "gateway/config/config.h"

#include <unistd.h>

#include "protocol/base/file.h"
#include "protocol/base/text.h"
#include "tests/fuzz/support/invariants.h"

#define PATH "/nowhere/aj-gateway.yml"

FAKE(access);
FAKE(file_read);
FAKE(file_size);
FAKE(getenv);

static struct input document, other_file;

int64_t fake_file_size(const char *path)
{
    return strstr(path, "missing") ? -1 : (int64_t)other_file.length;
}

int fake_access(const char *path, int mode)
{
    (void)mode;
    return strstr(path, "locked") ? -1 : 0;
}

bool fake_file_read(const char *path, size_t limit, struct buffer *contents, struct error *error)
{
    struct input file = text_equal(path, PATH) ? document : other_file;

    if (fake_file_size(path) < 0 || file.length > limit)
        return error_set(error, "cannot read %s", path);
    buffer_add(contents, file.bytes, file.length);
    return true;
}

char *fake_getenv(const char *name)
{
    return strstr(name, "MISSING") ? NULL : text_equal(name, "PATH") ? "bin:/bin" : "value";
}

static void check_problems(const struct config_problems *problems)
{
    for (size_t i = 0; i < problems->count; i++) {
        assert(problems->items[i].line >= (i ? problems->items[i - 1].line : 0));
        check_sentence(problems->items[i].message);
        check_sentence(problems->items[i].remedy);
        log_info("line %d: %s", problems->items[i].line, problems->items[i].message);
    }
}

/* These go into headers. */
static void check_one_line(const char *text)
{
    assert(!text || !strpbrk(text, "\r\n"));
}

static void check_option(const struct setting *setting, const void *options)
{
    const void *member = (const char *)options + setting->offset;

    if (setting->type == SETTING_SECRET || setting->type == SETTING_URL ||
        setting->type == SETTING_TEXT) {
        assert(!setting->required || *(char *const *)member);
        check_one_line(*(char *const *)member);
    } else if (setting->type == SETTING_INTEGER || setting->type == SETTING_DURATION ||
               setting->type == SETTING_SIZE) {
        int64_t number = *(const int64_t *)member;

        assert(number >= setting->min || (number == 0 && !setting->fallback));
        assert(number <= setting->max || setting->max == 0);
    }
}

static void check_backend(const struct backend_config *backend)
{
    assert(backend->slots > 0 && backend->time_factor > 0 && backend->timeout_ms >= 0);
    check_sentence(backend->name);
    for (const struct setting *setting = backend->adapter->settings; setting->name; setting++)
        check_option(setting, backend->options);
    for (size_t i = 0; i < backend->language_count; i++) {
        const struct backend_language *language = &backend->languages[i];

        assert(language->id && (language->language || backend->kind == ADAPTER_GRADER));
        assert(!language->file_name || !strchr(language->file_name, '/'));
    }
}

static void check_config(const struct config *config)
{
    assert(strncasecmp(config->server.url, "http", strlen("http")) == 0);
    assert(config->server.lease_ms >= SECOND_MS && config->server.lease_ms <= HOUR_MS);
    assert(config->state_dir[0] == '/' && config->runner.key_path[0] == '/');
    check_one_line(config->server.url);
    check_one_line(config->http.token);
    check_text(config->runner.name, SIZE_MAX);
    for (size_t i = 0; i < config->backend_count; i++) {
        check_backend(&config->backends[i]);
        for (size_t j = 0; j < i; j++)
            assert(!text_equal(config->backends[i].name, config->backends[j].name));
    }
}

/* The console can read whatever the daemon can. */
static void check_console(const struct config *config)
{
    struct config_problems problems;
    struct config *part = config_load_redis(PATH, &problems);

    assert(part && part->backend_count == config->backend_count);
    assert(text_equal(part->redis.url, config->redis.url));
    assert(text_equal(part->redis.namespace, config->redis.namespace));
    config_free(part);
}

bool fuzz_one(struct input input)
{
    struct config_problems problems;

    document = input_take_part(&input);
    other_file = input;
    struct config *config = config_load(PATH, &problems);
    bool is_taken = config;

    assert(is_taken == (problems.count == 0));
    check_problems(&problems);
    if (config) {
        check_config(config);
        check_console(config);
    }
    config_problems_clear(&problems);
    config_free(config);
    return is_taken;
}
