#include "adapters/shared/kept_build.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "protocol/base/log.h"

bool kept_build_borrow(const struct program *program, const char *own_path)
{
    return program->build_path && link(program->build_path, own_path) == 0;
}

void kept_build_store(const struct program *program, const char *own_path)
{
    if (program->build_path && link(own_path, program->build_path) != 0 && errno != EEXIST)
        log_warning("cannot keep a build as %s: %s", program->build_path, strerror(errno));
}
