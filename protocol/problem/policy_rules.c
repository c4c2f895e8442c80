#include "protocol/problem/policy_rules.h"

#include <stddef.h>

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})
#define NONE ((const char *const[]){NULL})

/* clang-format off */
const char *const policy_c_headers[] = {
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

const struct policy_rule policy_c_rules[] = {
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

const char *const policy_python_modules[] = {
    "os", "subprocess", "shutil", "pathlib", "tempfile", "glob", "fnmatch", "fileinput",
    "linecache", "socket", "socketserver", "ssl", "select", "selectors", "asyncio", "http",
    "urllib", "ftplib", "smtplib", "telnetlib", "xmlrpc", "requests", "ctypes", "cffi",
    "mmap", "multiprocessing", "threading", "concurrent", "_thread", "signal", "resource",
    "pty", "tty", "termios", "fcntl", "grp", "pwd", "spwd", "crypt", "posix", "nt", "pipes",
    "sched", "importlib", "runpy", "imp", "py_compile", "compileall", "platform", "getpass",
    "webbrowser", "distutils", "setuptools", "pip", "venv", "zipfile", "tarfile", "gzip",
    "bz2", "lzma", "sqlite3", "dbm", "shelve", "marshal", "faulthandler", "tracemalloc",
    "cProfile", NULL};

const char *const policy_python_builtins[] = {
    "open", "exec", "eval", "compile", "__import__", "breakpoint", NULL};

const struct policy_rule policy_python_rules[] = {
    {"forbidden call", NONE, LIST("sys.modules", "sys.settrace", "sys.setprofile")},
    {0}};
/* clang-format on */
