#include "adapters/judge0/languages.h"

#include <string.h>

#include "adapters/shared/toolchain.h"
#include "protocol/base/buffer.h"
#include "protocol/base/json.h"
#include "protocol/base/text.h"

/* clang-format off */
static const struct kind {
    const char *key;     /* the tool of an official language, or the family of another */
    const char *prefix;  /* of Judge0's name; the version follows */
    const char *options; /* for the compiler, where the language has no official ones */
    const char *check_option;
} kinds[] = {
    {"gcc",        .prefix = "C (GCC "},
    {"g++",        .prefix = "C++ (GCC "},
    {"clang",      .prefix = "C (Clang "},
    {"clang++",    .prefix = "C++ (Clang "},
    {"python3",    .prefix = "Python (3.", .check_option = "-m py_compile"},
    {"pypy3",      .check_option = "-m py_compile"},
    {"c",          .options = "-O2"},
    {"cpp",        .options = "-O2"},
    {"python",     .check_option = "-m py_compile"},
    {"csharp",     .prefix = "C# (Mono ", .options = "-optimize+ -r:System.Numerics"},
    {"go",         .prefix = "Go ("},
    {"java",       .prefix = "Java (OpenJDK ", .options = "-encoding UTF-8 -d ."},
    {"javascript", .prefix = "JavaScript (Node.js ", .check_option = "--check"},
    {"kotlin",     .prefix = "Kotlin ("},
    {"pascal",     .prefix = "Pascal (FPC ", .options = "-O2"},
    {"php",        .prefix = "PHP (", .check_option = "-l"},
    {"ruby",       .prefix = "Ruby (", .check_option = "-c"},
    {"rust",       .prefix = "Rust (", .options = "-O --edition=2018"},
};
/* clang-format on */

/* Older compilers may take the flag, but lack most of what it stands for. */
static const struct {
    const char *flag;
    long gcc, clang;
} first_versions[] = {
    {"-std=c23", 13, 16}, {"-std=c++17", 7, 5}, {"-std=c++20", 10, 10}, {"-std=c++23", 12, 14}};

/* What the Client's usual `cpp` stands for is served by any GCC that has C++17. */
#define USUAL_CPP "cpp"
#define FIRST_GCC_WITH_CPP17 7
#define FIRST_GCC_WITH_CPP2A 8

static const struct kind *kind_of(const struct language *language)
{
    static const struct kind unknown;

    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (text_equal(kinds[i].key,
                       language->unofficial ? language->family->name : language->tool))
            return &kinds[i];
    return &unknown;
}

static long first_version(const struct language *language)
{
    for (const char *const *flag = language->flags; *flag; flag++)
        for (size_t i = 0; i < COUNT_OF(first_versions); i++)
            if (text_equal(*flag, first_versions[i].flag))
                return strstr(language->tool, "clang") ? first_versions[i].clang
                                                       : first_versions[i].gcc;
    return 0;
}

static bool is_usual_cpp(const struct language *language)
{
    return text_equal(language->id, language_find(USUAL_CPP)->id);
}

const char *judge0_older_standard(const struct language *language, const char *name)
{
    const char *prefix = kind_of(language)->prefix;

    if (!is_usual_cpp(language) || strncmp(name, prefix, strlen(prefix)) != 0)
        return NULL;
    long version = strtol(name + strlen(prefix), NULL, 10);
    if (version >= first_version(language))
        return NULL;
    return version >= FIRST_GCC_WITH_CPP2A ? "-std=c++2a" : "-std=c++17";
}

static int64_t find_newest(json_object *languages, const char *prefix, long least_version)
{
    const char *newest = "";
    int64_t chosen = 0;

    for (size_t i = 0; i < json_object_array_length(languages); i++) {
        json_object *entry = json_object_array_get_idx(languages, i);
        const char *name = json_member_string(entry, "name");

        if (name && strncmp(name, prefix, strlen(prefix)) == 0 &&
            strtol(name + strlen(prefix), NULL, 10) >= least_version &&
            strverscmp(name, newest) > 0 && json_member_int(entry, "id", &chosen))
            newest = name;
    }
    return chosen;
}

static int64_t find_configured(json_object *languages, const char *judge_id)
{
    int64_t wanted = text_is_made_of(judge_id, "0123456789", 9) ? strtol(judge_id, NULL, 10) : 0;
    int64_t id;

    for (size_t i = 0; i < json_object_array_length(languages); i++)
        if (json_member_int(json_object_array_get_idx(languages, i), "id", &id) && id == wanted)
            return id;
    return 0;
}

bool judge0_could_have(const struct backend_language *wanted)
{
    return wanted->judge_id || kind_of(wanted->language)->prefix;
}

int64_t judge0_choose_language(json_object *languages, const struct backend_language *wanted)
{
    const char *prefix = kind_of(wanted->language)->prefix;

    if (wanted->judge_id)
        return find_configured(languages, wanted->judge_id);
    if (!prefix)
        return 0;
    return find_newest(languages, prefix,
                       is_usual_cpp(wanted->language) ? FIRST_GCC_WITH_CPP17
                                                      : first_version(wanted->language));
}

int64_t judge0_scripts_id(json_object *languages)
{
    return find_newest(languages, "Multi-file program", 0);
}

char *judge0_compiler_options(const struct language *language, const char *standard, bool is_static)
{
    const char *own = kind_of(language)->options;
    struct buffer options = {0};

    for (const char *const *flag = language->flags; *flag; flag++)
        if (standard && strncmp(*flag, "-std=", strlen("-std=")) == 0)
            buffer_printf(&options, "%s ", standard);
        else if (is_static || !text_equal(*flag, "-static"))
            buffer_printf(&options, "%s ", toolchain_draft_flag(*flag));
    /* These two change no code, and keep the build's files under Judge0's limit on their size. */
    if (language->flags[0])
        buffer_add_text(&options, "-pipe -s");
    else if (own)
        buffer_add_text(&options, own);
    return buffer_take(&options);
}

const char *judge0_check_option(const struct language *language)
{
    return kind_of(language)->check_option;
}
