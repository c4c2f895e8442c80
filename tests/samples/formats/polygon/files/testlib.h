// Not testlib: only its exit codes, and its line for a partial score.
#include <cstdio>
#include <cstdlib>

inline void quit(int code, const char *message)
{
    std::fputs(message, stderr);
    std::exit(code);
}
