#include "protocol/problem/language.h"

#include <string.h>

#include "protocol/base/text.h"

static const struct language_family c = {"c", "main.c", "/src/main.c", {".c"}};
static const struct language_family cpp = {
    "cpp", "main.cpp", "/src/main.cpp", {".cpp", ".cc", ".cxx", ".c++"}};
static const struct language_family python = {"python", "main.py", "/out/program.py", {".py"}};

#define FAMILY(name, file_name, ...) \
    (&(const struct language_family){name, file_name, "/src/" file_name, {__VA_ARGS__}})
#define LINES(build, start) .build_line = (build), .start_line = (start), .unofficial = true
#define NATIVE "exec ./program"

/* A small young generation leaves most of the heap to one large array. */
#define JVM \
    "exec java -Xmx${AJ_MEMORY_MIB}m -Xss256m -XX:+UseSerialGC -XX:NewRatio=7 -XX:-UsePerfData " \
    "-Dfile.encoding=UTF-8 -Dstdout.encoding=UTF-8 -jar program"
#define JDK_TOOL "-J-Xmx256m -J-XX:+UseSerialGC -J-XX:TieredStopAtLevel=1 -J-XX:-UsePerfData"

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

const struct language unofficial_languages[] = {
    {"java", "Java", FAMILY("java", "Main.java", ".java"), "javac",
     LINES("mkdir classes && javac " JDK_TOOL " -encoding UTF-8 -d classes Main.java && "
           "jar " JDK_TOOL " cfe program Main -C classes .", JVM)},
    {"pascal", "Pascal (Free Pascal)", FAMILY("pascal", "main.pas", ".pas", ".pp"), "fpc",
     LINES("fpc -l- -O2 -XS -oprogram main.pas", NATIVE)},
    {"go", "Go", FAMILY("go", "main.go", ".go"), "go",
     LINES("GOCACHE=\"$PWD/cache\" GOPATH=\"$PWD/path\" CGO_ENABLED=0 go build -o program main.go",
           "GOMAXPROCS=1 GOMEMLIMIT=${AJ_MEMORY_MIB}MiB " NATIVE)},
    {"rust", "Rust", FAMILY("rust", "main.rs", ".rs"), "rustc",
     LINES("rustc --edition 2021 -O -o program main.rs", NATIVE)},
    {"javascript", "JavaScript (Node.js)", FAMILY("javascript", "main.js", ".js"), "node",
     LINES("node --check main.js && cp main.js program",
           "exec node --max-old-space-size=$AJ_MEMORY_MIB --stack-size=7500 program")},
    {"csharp", "C# (Mono)", FAMILY("csharp", "main.cs", ".cs"), "mcs",
     LINES("mcs -optimize+ -r:System.Numerics -out:main.exe main.cs && mv main.exe program",
           "exec mono program")},
    {"kotlin", "Kotlin", FAMILY("kotlin", "main.kt", ".kt"), "kotlinc",
     LINES("kotlinc main.kt -include-runtime -d main.jar && mv main.jar program", JVM)},
    {"php", "PHP", FAMILY("php", "main.php", ".php"), "php",
     LINES("php -n -d display_errors=stderr -l main.php >/dev/null && cp main.php program",
           "exec php -d display_errors=stderr -d memory_limit=-1 program")},
    {"python2", "Python 2 (CPython)", FAMILY("python2", "main.py", ".py"), "python2",
     LINES("python2 -m py_compile main.py && cp main.py program", "exec python2 program")},
    {"ruby", "Ruby", FAMILY("ruby", "main.rb", ".rb"), "ruby",
     LINES("ruby -c main.rb >/dev/null && cp main.rb program",
           "RUBY_THREAD_VM_STACK_SIZE=67108864 exec ruby program")},
};

/* For other dialects of the official families. */
static const struct language models[] = {
    {"c", "C", &c, "gcc", LINES("gcc -O2 -static -o program main.c -lm", NATIVE)},
    {"cpp", "C++", &cpp, "g++", LINES("g++ -O2 -static -o program main.cpp", NATIVE)},
    {"python", "Python", &python, "python3",
     LINES("python3 -m py_compile main.py && cp main.py program", "exec python3 program")},
};
/* clang-format on */

const size_t official_language_count = COUNT_OF(official_languages);
const size_t unofficial_language_count = COUNT_OF(unofficial_languages);

static const struct language *with_id(const struct language *table, size_t count, const char *id)
{
    for (size_t i = 0; i < count; i++)
        if (text_equal(id, table[i].id))
            return &table[i];
    return NULL;
}

const struct language *language_find(const char *id)
{
    if (text_equal(id, "cpp"))
        return language_find("cpp20-gcc");
    if (text_equal(id, "python"))
        return language_find("python3");
    return with_id(official_languages, official_language_count, id);
}

const struct language *language_find_unofficial(const char *id)
{
    return with_id(unofficial_languages, unofficial_language_count, id);
}

static const struct language *with_extension(const struct language *table, size_t count,
                                             const char *wanted)
{
    for (size_t i = 0; i < count; i++)
        for (const char *const *extension = table[i].family->extensions; *extension; extension++)
            if (text_equal(*extension, wanted))
                return &table[i];
    return NULL;
}

const struct language *language_find_model(const char *file_name)
{
    const char *extension = strrchr(file_name, '.');
    const struct language *model = with_extension(models, COUNT_OF(models), extension);

    return model ? model
                 : with_extension(unofficial_languages, unofficial_language_count, extension);
}
