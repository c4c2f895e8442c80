#include "gateway/config/probes.h"

#include "protocol/base/text.h"

extern const char probe_source_c[], probe_source_cpp[], probe_source_python[];

static const struct {
    const char *family;
    const char *source;
} probes[] = {
    {"c", probe_source_c},
    {"cpp", probe_source_cpp},
    {"python", probe_source_python},
};

const char *probe_source_for(const struct language_family *family)
{
    for (size_t i = 0; i < COUNT_OF(probes); i++)
        if (text_equal(probes[i].family, family->name))
            return probes[i].source;
    return NULL;
}
