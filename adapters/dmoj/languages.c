#include "adapters/dmoj/languages.h"

#include "protocol/base/text.h"

/* Only where the compiler and the standard are the same; the configuration can map the rest. */
const struct dmoj_language dmoj_languages[] = {
    {"c99-gcc", "C"},          {"c11-gcc", "C11"},
    {"c11-clang", "CLANG"},    {"c23-gcc", "C23"},
    {"cpp11-gcc", "CPP11"},    {"cpp17-gcc", "CPP17"},
    {"cpp17-clang", "CLPP17"}, {"cpp20-gcc", "CPP20"},
    {"cpp20-clang", "CLPP20"}, {"cpp23-gcc", "CPP23"},
    {"cpp23-clang", "CLPP23"}, {"python3", "PY3"},
    {"pypy3", "PYPY3"},        {"python2", "PY2"},
    {"java", "JAVA"},          {"kotlin", "KOTLIN"},
    {"pascal", "PAS"},         {"go", "GO"},
    {"rust", "RUST"},          {"javascript", "NODEJS"},
    {"csharp", "MONOCS"},      {"php", "PHP"},
    {"ruby", "RUBY"},
};

const size_t dmoj_language_count = COUNT_OF(dmoj_languages);

const char *dmoj_executor_for(const char *language)
{
    for (size_t i = 0; i < dmoj_language_count; i++)
        if (text_equal(dmoj_languages[i].id, language))
            return dmoj_languages[i].executor;
    return language;
}
