#include "protocol/problem/policy.h"

#include <stddef.h>
#include <string.h>
#include <unictype.h>
#include <unistr.h>

#include "protocol/base/buffer.h"
#include "protocol/base/text.h"
#include "protocol/problem/bare_code.h"

/* In a pattern these two stand for white space, and any other byte for itself. */
#define PATTERN_ANY_SPACE '~'  /* none or more */
#define PATTERN_SOME_SPACE ' ' /* one or more */

/* A rule of the official Runner's profile `standard-io/default@1`. NULL ends every list. */
struct policy_rule {
    const char *name;
    const char *const *words;
    const char *const *patterns;
};

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})
#define NONE ((const char *const[]){NULL})

/* clang-format off */
/* One that ends in "/" is a whole folder. */
static const char *const policy_c_headers[] = {
    "unistd.h", "fcntl.h", "dlfcn.h", "pthread.h", "sched.h", "spawn.h", "poll.h",
    "dirent.h", "ftw.h", "glob.h", "utime.h", "libgen.h", "wordexp.h", "fts.h", "mntent.h",
    "paths.h", "netdb.h", "ifaddrs.h", "net/if.h", "netinet/in.h", "netinet/tcp.h",
    "arpa/inet.h", "sys/socket.h", "sys/un.h", "sys/stat.h", "sys/wait.h", "sys/mman.h",
    "sys/ptrace.h", "sys/syscall.h", "sys/resource.h", "sys/times.h", "sys/uio.h",
    "sys/file.h", "sys/ioctl.h", "sys/epoll.h", "sys/inotify.h", "sys/eventfd.h",
    "sys/signalfd.h", "sys/timerfd.h", "sys/sendfile.h", "sys/vfs.h", "sys/statvfs.h",
    "sys/mount.h", "sys/reboot.h", "sys/personality.h", "sys/prctl.h", "sys/capability.h",
    "sys/xattr.h", "sys/sysinfo.h", "sys/utsname.h", "sys/user.h", "sys/io.h", "io.h",
    "process.h", "windows.h", "conio.h", "direct.h", "ext/stdio_filebuf.h",
    "ext/stdio_sync_filebuf.h", "linux/", "asm/", "asm-generic/", "fstream", "filesystem",
    "thread", "future", "mutex", "shared_mutex", "condition_variable", "semaphore", "latch",
    "barrier", "stop_token", "execution", "syncstream", NULL};

static const struct policy_rule policy_c_rules[] = {
    {"Running another program", LIST("system", "popen", "pclose"), LIST("std~::~system")},
    {"Opening a file",
     LIST("fopen", "fopen64", "freopen", "freopen64", "fdopen", "fmemopen",
          "open_memstream", "fopencookie", "tmpfile", "tmpfile64", "tmpnam", "tmpnam_r",
          "tempnam", "mkstemp", "mkstemps", "mkostemp", "mkostemps", "mkdtemp", "realpath",
          "ctermid", "cuserid", "ifstream", "ofstream", "fstream", "filebuf", "wifstream",
          "wofstream", "wfstream", "wfilebuf", "stdio_filebuf"),
     LIST("std~::~filesystem")},
    {"Reading the environment",
     LIST("getenv", "secure_getenv", "setenv", "putenv", "unsetenv", "clearenv", "environ"), NONE},
    {"Loading external code",
     LIST("dlopen", "dlsym", "dlmopen", "dlvsym", "dlclose", "dladdr"), NONE},
    {"Calling the kernel directly", LIST("syscall", "ptrace"), NONE},
    {"Inline assembly", LIST("asm", "__asm", "__asm__"), NONE},
    {"Creating threads",
     LIST("pthread_create", "pthread_attr_init", "thrd_create", "omp_set_num_threads"),
     LIST("std~::~thread", "std~::~jthread", "std~::~async", "std~::~this_thread")},
    {"Changing compiler optimization", NONE,
     LIST("#~pragma GCC optimize", "#~pragma GCC target", "#~pragma omp")},
    {0}};

static const char *const policy_python_modules[] = {
    "os", "subprocess", "shutil", "pathlib", "tempfile", "glob", "fnmatch", "fileinput",
    "linecache", "socket", "socketserver", "ssl", "select", "selectors", "asyncio", "http",
    "urllib", "ftplib", "smtplib", "telnetlib", "xmlrpc", "requests", "ctypes", "cffi",
    "mmap", "multiprocessing", "threading", "concurrent", "_thread", "signal", "resource",
    "pty", "tty", "termios", "fcntl", "grp", "pwd", "spwd", "crypt", "posix", "nt", "pipes",
    "sched", "importlib", "runpy", "imp", "py_compile", "compileall", "platform", "getpass",
    "webbrowser", "distutils", "setuptools", "pip", "venv", "zipfile", "tarfile", "gzip",
    "bz2", "lzma", "sqlite3", "dbm", "shelve", "marshal", "faulthandler", "tracemalloc",
    "cProfile", NULL};

static const char *const policy_python_builtins[] = {
    "open", "exec", "eval", "compile", "__import__", "breakpoint", NULL};

static const struct policy_rule policy_python_rules[] = {
    {"forbidden call", NONE, LIST("sys.modules", "sys.settrace", "sys.setprofile")},
    {0}};
/* clang-format on */

/* Each word or pattern takes one pass over the code, which gives the order of the report. No match
 * backtracks, so the time is linear. Words and white space are Unicode's, as in the official
 * Runner's regular expressions. */

#define LISTED_MATCHES 100

struct policy_scan {
    char *code;
    const char *counted; /* how far lines have been counted */
    size_t newlines;     /* before `counted` */
    size_t matches;
    struct buffer report;
};

static bool is_word_character(ucs4_t c)
{
    return uc_is_property_alphabetic(c) || uc_is_general_category(c, UC_MARK) ||
           uc_is_general_category(c, UC_DECIMAL_DIGIT_NUMBER) ||
           uc_is_general_category(c, UC_CONNECTOR_PUNCTUATION) || uc_is_property_join_control(c);
}

static bool is_module_character(ucs4_t c)
{
    return c == '.' || is_word_character(c);
}

static const char *skip_while(const char *at, bool (*fits)(ucs4_t))
{
    ucs4_t character;

    for (const uint8_t *next; (next = u8_next(&character, (const uint8_t *)at)) && fits(character);)
        at = (const char *)next;
    return at;
}

static bool is_whole_word(const struct policy_scan *scan, const char *start, const char *end)
{
    ucs4_t c;

    return !(u8_prev(&c, (const uint8_t *)start, (uint8_t *)scan->code) && is_word_character(c)) &&
           !(u8_next(&c, (const uint8_t *)end) && is_word_character(c));
}

/* The end of the match that starts at `at`, or NULL. */
static const char *match(const char *at, const char *pattern)
{
    for (; *pattern; pattern++) {
        if (*pattern == PATTERN_ANY_SPACE || *pattern == PATTERN_SOME_SPACE) {
            const char *end = skip_while(at, uc_is_property_white_space);

            if (end == at && *pattern == PATTERN_SOME_SPACE)
                return NULL;
            at = end;
        } else if (*at++ != *pattern) {
            return NULL;
        }
    }
    return at;
}

/* The start of the first match from `*end` on, or NULL. It moves `*end` past the match. */
static const char *find(const char **end, const char *pattern)
{
    for (const char *at = *end; (at = strchr(at, pattern[0])); at++)
        if ((*end = match(at, pattern)))
            return at;
    return NULL;
}

/* After the last line comes the end of the code. */
static const char *next_line(const char *at)
{
    at = strchrnul(at, '\n');
    return *at ? at + 1 : at;
}

static size_t line_of(struct policy_scan *scan, const char *at)
{
    if (!scan->counted || at < scan->counted) {
        scan->counted = scan->code;
        scan->newlines = 0;
    }
    for (; scan->counted < at; scan->counted++)
        scan->newlines += *scan->counted == '\n';
    return scan->newlines + 1;
}

static PRINTF_LIKE(3, 4) void report(struct policy_scan *scan, const char *at, const char *format,
                                     ...)
{
    va_list arguments;

    if (++scan->matches > LISTED_MATCHES)
        return;
    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    buffer_printf(&scan->report, "%s%s (line %zu)", scan->matches > 1 ? "\n" : "", text,
                  line_of(scan, at));
    free(text);
}

static bool is_listed(const char *const *list, const char *name, size_t length)
{
    for (; *list; list++) {
        size_t listed = strlen(*list);
        bool folder = (*list)[listed - 1] == '/';

        if ((folder ? length >= listed : length == listed) && memcmp(name, *list, listed) == 0)
            return true;
    }
    return false;
}

/* Also blanks each include, so that no other rule sees it. As in the official Runner, an include
 * begins with the blank lines above it, and their newlines are lost with it. */
static void check_headers(struct policy_scan *scan)
{
    for (const char *line = scan->code, *end; *line; line = next_line(end)) {
        end = match(line, "~");

        const char *name = match(end, "#~include~<");
        if (!name || *name == '>')
            continue;
        end = strchr(name, '>');
        if (!end)
            break;

        int length = (int)(end - name);
        if (is_listed(policy_c_headers, name, (size_t)length))
            report(scan, line, "forbidden header <%.*s> — %.*s", length, name, length, name);
        line_of(scan, ++end); /* while its newlines are there to count */
        memset(scan->code + (line - scan->code), ' ', (size_t)(end - line));
    }
    scan->counted = NULL;
}

static const char *imported_name(const char *statement)
{
    const char *name = match(statement, *statement == 'f' ? "from " : "import ");
    bool named =
        name && (*name == '_' || (*name >= 'A' && *name <= 'Z') || (*name >= 'a' && *name <= 'z'));

    return named ? name : NULL;
}

/* An import too begins with the blank lines above it. */
static void check_imports(struct policy_scan *scan)
{
    for (const char *line = scan->code, *end; *line; line = next_line(end)) {
        end = match(line, "~");

        const char *name = imported_name(end);
        if (!name)
            continue;
        end = skip_while(name, is_module_character);

        int root = (int)(skip_while(name, is_word_character) - name);
        if (is_listed(policy_python_modules, name, (size_t)root))
            report(scan, line, "forbidden module %.*s — %.*s", root, name, (int)(end - name), name);
    }
}

static void check_builtin(struct policy_scan *scan, const char *name)
{
    for (const char *end = scan->code, *start; (start = find(&end, name));)
        if (is_whole_word(scan, start, end) && match(end, "~("))
            report(scan, start, "forbidden builtin %s — %s", name, name);
}

static void check_rule(struct policy_scan *scan, const struct policy_rule *rule)
{
    for (const char *const *word = rule->words; *word; word++)
        for (const char *end = scan->code, *start; (start = find(&end, *word));)
            if (is_whole_word(scan, start, end))
                report(scan, start, "%s — %s", rule->name, *word);

    for (const char *const *pattern = rule->patterns; *pattern; pattern++)
        for (const char *end = scan->code, *start; (start = find(&end, *pattern));)
            report(scan, start, "%s — %.*s", rule->name, (int)(end - start), start);
}

char *policy_check(const char *source, size_t length, const struct language *language)
{
    if (language->unofficial)
        return NULL;

    bool python = text_equal(language->family->name, "python");
    struct policy_scan scan = {.code = bare_code(source, length, python)};

    if (python) {
        check_imports(&scan);
        for (const char *const *name = policy_python_builtins; *name; name++)
            check_builtin(&scan, *name);
    } else {
        check_headers(&scan);
    }
    for (const struct policy_rule *rule = python ? policy_python_rules : policy_c_rules; rule->name;
         rule++)
        check_rule(&scan, rule);
    if (scan.matches > LISTED_MATCHES)
        buffer_printf(&scan.report, "\nand %zu more, not listed. Fix these first.",
                      scan.matches - LISTED_MATCHES);
    free(scan.code);
    return scan.report.data;
}
