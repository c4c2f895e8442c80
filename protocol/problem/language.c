#include "protocol/problem/language.h"

#include "protocol/base/text.h"

static const struct language_family c = {"c", "main.c", "/src/main.c", {".c"}};
static const struct language_family cpp = {
    "cpp", "main.cpp", "/src/main.cpp", {".cpp", ".cc", ".cxx", ".c++"}};
static const struct language_family python = {"python", "main.py", "/out/program.py", {".py"}};

/* clang-format off */
const struct language official_languages[] = {
    {"c89-gcc",     "C89 / ANSI C (GCC)",   &c,   "gcc",     .flags = {"-O2", "-std=c89", "-pedantic-errors", "-static"}},
    {"c89-clang",   "C89 / ANSI C (Clang)", &c,   "clang",   .flags = {"-O2", "-std=c89", "-pedantic-errors", "-static"}},
    {"c99-gcc",     "C99 (GCC)",            &c,   "gcc",     .flags = {"-O2", "-std=c99", "-static"}},
    {"c99-clang",   "C99 (Clang)",          &c,   "clang",   .flags = {"-O2", "-std=c99", "-static"}},
    {"c11-gcc",     "C11 (GCC)",            &c,   "gcc",     .flags = {"-O2", "-std=c11", "-static"}},
    {"c11-clang",   "C11 (Clang)",          &c,   "clang",   .flags = {"-O2", "-std=c11", "-static"}},
    {"c23-gcc",     "C23 (GCC)",            &c,   "gcc",     .flags = {"-O2", "-std=c23", "-static"}},
    {"c23-clang",   "C23 (Clang)",          &c,   "clang",   .flags = {"-O2", "-std=c23", "-static"}},
    {"cpp11-gcc",   "C++11 (GCC)",          &cpp, "g++",     .flags = {"-O2", "-std=c++11", "-static"}},
    {"cpp11-clang", "C++11 (Clang)",        &cpp, "clang++", .flags = {"-O2", "-std=c++11", "-static"}},
    {"cpp17-gcc",   "C++17 (GCC)",          &cpp, "g++",     .flags = {"-O2", "-std=c++17", "-static"}},
    {"cpp17-clang", "C++17 (Clang)",        &cpp, "clang++", .flags = {"-O2", "-std=c++17", "-static"}},
    {"cpp20-gcc",   "C++20 (GCC)",          &cpp, "g++",     .flags = {"-O2", "-std=c++20", "-static"}},
    {"cpp20-clang", "C++20 (Clang)",        &cpp, "clang++", .flags = {"-O2", "-std=c++20", "-static"}},
    {"cpp23-gcc",   "C++23 (GCC)",          &cpp, "g++",     .flags = {"-O2", "-std=c++23", "-static"}},
    {"cpp23-clang", "C++23 (Clang)",        &cpp, "clang++", .flags = {"-O2", "-std=c++23", "-static"}},
    {"python3",     "Python 3 (CPython)",   &python, "python3", .flags = {NULL}},
    {"pypy3",       "Python 3 (PyPy)",      &python, "pypy3",   .flags = {NULL}},
};
/* clang-format on */

const size_t official_language_count = COUNT_OF(official_languages);

const struct language *language_find(const char *id)
{
    if (text_equal(id, "cpp"))
        return language_find("cpp20-gcc");
    if (text_equal(id, "python"))
        return language_find("python3");
    for (size_t i = 0; i < official_language_count; i++)
        if (text_equal(id, official_languages[i].id))
            return &official_languages[i];
    return NULL;
}
