#include "protocol/problem/language.h"

#include <string.h>

#include "protocol/base/text.h"

#define FAMILY(id, file, ...) \
    { \
        .name = (id), .file_name = (file), .shown_path = "/src/" file, .extensions = __VA_ARGS__ \
    }
#define OWN_FAMILY(...) (&(const struct language_family)FAMILY(__VA_ARGS__))
#define LINES(build, start) .build_line = (build), .start_line = (start), .unofficial = true
#define NATIVE "exec ./program"

static const struct language_family c = FAMILY("c", "main.c", {".c"}, .library = "-lm");
static const struct language_family cpp =
    FAMILY("cpp", "main.cpp", {".cpp", ".cc", ".cxx", ".c++"});
static const struct language_family python = {
    "python", "main.py", "/out/program.py", {".py"}, .encoding = ENCODING_PYTHON3};

/* A JVM and Node need about 40 MiB besides their heap. It gets the rest, so that it is collected,
 * or is found full, before the process passes the limit. Neither takes a stack of over 1 GiB. */
#define SIZES \
    "heap=$((AJ_MEMORY_MIB > 80 ? AJ_MEMORY_MIB - 40 : AJ_MEMORY_MIB / 2 + 1)); " \
    "stack=$((AJ_MEMORY_MIB < 1024 ? AJ_MEMORY_MIB : 1024)); "

/* The heap starts at half the limit and grows only with live data. A small young generation leaves
 * most of it to one large array. */
#define JVM_OPTIONS \
    "-Xmx${heap}m -Xms$((stack * 512))k -Xmn$((stack * 64))k -Xss${stack}m -XX:+UseSerialGC " \
    "-XX:MinHeapFreeRatio=20 -XX:+CrashOnOutOfMemoryError -XX:+SuppressFatalErrorMessage " \
    "-XX:-UsePerfData -Dfile.encoding=UTF-8 -Dstdout.encoding=UTF-8"
#define JVM SIZES "exec java " JVM_OPTIONS " -jar program"

#define NODE_OPTIONS \
    "--max-old-space-size=$((heap * 7 / 8)) --max-semi-space-size=$((heap / 48 + 1)) " \
    "--stack-size=$((stack * 1000))"

#define GO_SETTINGS "export GOMAXPROCS=1 GOMEMLIMIT=$((AJ_MEMORY_MIB * 768))KiB; "
#define MONO_SETTINGS \
    "export MONO_GC_PARAMS=major=marksweep,soft-heap-limit=$((AJ_MEMORY_MIB * 640))k; "
#define PHP_OPTIONS "-d display_errors=stderr -d memory_limit=-1"

/* Past half the limit PyPy collects often, and each time to the end. */
#define PYPY_SETTINGS \
    "export PYPY_GC_NURSERY=1MB PYPY_GC_MIN=$((AJ_MEMORY_MIB * 512))KB " \
    "PYPY_GC_MAX_DELTA=$((AJ_MEMORY_MIB * 32))KB PYPY_GC_INCREMENT_STEP=1GB; "

#define RUBY_SETTINGS \
    "step=$((AJ_MEMORY_MIB << 16)); export RUBY_THREAD_VM_STACK_SIZE=$((AJ_MEMORY_MIB << 20)) " \
    "RUBY_GC_MALLOC_LIMIT=$step RUBY_GC_MALLOC_LIMIT_MAX=$step RUBY_GC_OLDMALLOC_LIMIT=$step " \
    "RUBY_GC_OLDMALLOC_LIMIT_MAX=$step RUBY_GC_HEAP_GROWTH_MAX_SLOTS=$((step / 80)) " \
    "RUBY_GC_HEAP_OLDOBJECT_LIMIT_FACTOR=1.1; "

static const struct runtime jvm = {SIZES, JVM_OPTIONS, .aborts_without_memory = true};
static const struct runtime node = {SIZES, NODE_OPTIONS, .aborts_without_memory = true};
static const struct runtime go = {.settings = GO_SETTINGS, .options = ""};
static const struct runtime mono = {.settings = MONO_SETTINGS, .options = ""};
static const struct runtime php = {.settings = "", .options = PHP_OPTIONS};
static const struct runtime pypy = {.settings = PYPY_SETTINGS, .options = ""};
static const struct runtime ruby = {.settings = RUBY_SETTINGS, .options = ""};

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
    {"pypy3",       "Python 3 (PyPy)",      &python, "pypy3",   .runtime = &pypy},
};

const struct language unofficial_languages[] = {
    /* The class that is named after the file starts the program, in whatever package it is. */
    {"java", "Java",
     OWN_FAMILY("java", "Main.java", {".java"}, .encoding = ENCODING_UTF8, .trips_on_bom = true),
     "javac", .runtime = &jvm,
     LINES("mkdir classes && javac " JDK_TOOL " -encoding UTF-8 -d classes Main.java && "
           "class=$(find classes -name \"$(basename Main.java .java).class\") && "
           "class=${class#classes/} && "
           "jar " JDK_TOOL " cfe program \"${class%.class}\" -C classes .", JVM)},
    {"pascal", "Pascal (Free Pascal)", OWN_FAMILY("pascal", "main.pas", {".pas", ".pp"}), "fpc",
     LINES("fpc -l- -O2 -XS -oprogram main.pas", NATIVE)},
    {"go", "Go", OWN_FAMILY("go", "main.go", {".go"}, .encoding = ENCODING_UTF8), "go",
     .runtime = &go,
     LINES("GOCACHE=\"$PWD/cache\" GOPATH=\"$PWD/path\" CGO_ENABLED=0 go build -o program main.go",
           GO_SETTINGS NATIVE)},
    {"rust", "Rust", OWN_FAMILY("rust", "main.rs", {".rs"}, .encoding = ENCODING_UTF8), "rustc",
     LINES("rustc --edition 2021 -O -o program main.rs", NATIVE)},
    {"javascript", "JavaScript (Node.js)", OWN_FAMILY("javascript", "main.js", {".js"}), "node",
     .runtime = &node,
     LINES("node --check main.js && cp main.js program",
           SIZES "exec node " NODE_OPTIONS " program")},
    {"csharp", "C# (Mono)", OWN_FAMILY("csharp", "main.cs", {".cs"}, .encoding = ENCODING_UNICODE),
     "mcs", .runtime = &mono,
     LINES("mcs -optimize+ -r:System.Numerics -out:main.exe main.cs && mv main.exe program",
           MONO_SETTINGS "exec mono program")},
    {"kotlin", "Kotlin", OWN_FAMILY("kotlin", "main.kt", {".kt"}, .trips_on_bom = true), "kotlinc",
     .runtime = &jvm,
     LINES("kotlinc main.kt -include-runtime -d main.jar && mv main.jar program", JVM)},
    {"php", "PHP", OWN_FAMILY("php", "main.php", {".php"}, .trips_on_bom = true), "php",
     .runtime = &php,
     LINES("php -n -d display_errors=stderr -l main.php >/dev/null && cp main.php program",
           "exec php " PHP_OPTIONS " program")},
    {"python2", "Python 2 (CPython)",
     OWN_FAMILY("python2", "main.py", {".py"}, .encoding = ENCODING_PYTHON2), "python2",
     LINES("python2 -m py_compile main.py && cp main.py program", "exec python2 program")},
    {"ruby", "Ruby", OWN_FAMILY("ruby", "main.rb", {".rb"}), "ruby", .runtime = &ruby,
     LINES("ruby -c main.rb >/dev/null && cp main.rb program", RUBY_SETTINGS "exec ruby program")},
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

const struct language *language_find_built_in(const char *id)
{
    const struct language *official = language_find(id);

    return official ? official : language_find_unofficial(id);
}
