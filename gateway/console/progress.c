#include "gateway/console/progress.h"

#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "protocol/base/log.h"
#include "protocol/base/text.h"

#define FULL_BAR "##############################"
#define BAR_WIDTH ((int)sizeof FULL_BAR - 1)

void progress_show(size_t done, size_t total, const char *label)
{
    struct winsize window;

    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) != 0) {
        log_info("%s (%zu of %zu)", label, done + 1, total);
        return;
    }
    char *safe = text_one_line(label);
    char *line = xasprintf("[%-*.*s] %zu/%zu %s", BAR_WIDTH, (int)(BAR_WIDTH * done / total),
                           FULL_BAR, done, total, safe);
    char *cut = text_clean(line, strlen(line), window.ws_col ? window.ws_col - 1U : SIZE_MAX);

    /* A line that wraps could not be drawn over. */
    fprintf(stderr, "\r%s\033[K", cut);
    free(cut);
    free(line);
    free(safe);
}

void progress_erase(void)
{
    if (isatty(STDERR_FILENO))
        fputs("\r\033[K", stderr);
}
