/* Preloaded in place of the system's resolver. A name in .test is loopback, and its look-up lasts
 * while $SLOW_NAMES/NAME exists; each adds a byte to that file. No other name is known. */
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void dawdle(const char *name)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/%s", getenv("SLOW_NAMES"), name);
    int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);

    if (fd < 0)
        return;
    dprintf(fd, ".");
    close(fd);
    while (access(path, F_OK) == 0)
        usleep(10000);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved
int getaddrinfo(const char *name, const char *service, const struct addrinfo *hints,
                struct addrinfo **found)
{
    __typeof__(getaddrinfo) *next = (__typeof__(getaddrinfo) *)dlsym(RTLD_NEXT, "getaddrinfo");
    struct addrinfo numeric = hints ? *hints : (struct addrinfo){0};
    const char *ending = name ? strrchr(name, '.') : NULL;

    if (ending && strcmp(ending, ".test") == 0) {
        dawdle(name);
        name = "127.0.0.1";
    }
    numeric.ai_flags |= AI_NUMERICHOST;
    return next(name, service, &numeric, found);
}
