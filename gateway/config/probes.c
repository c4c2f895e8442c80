#include "gateway/config/probes.h"

#include "protocol/base/text.h"

extern const char probe_source_c[], probe_source_cpp[], probe_source_cs[], probe_source_go[],
    probe_source_java[], probe_source_js[], probe_source_kt[], probe_source_pas[],
    probe_source_php[], probe_source_python[], probe_source_py2[], probe_source_rb[],
    probe_source_rs[];

static const struct {
    const char *family;
    const char *source;
} probes[] = {
    {"c", probe_source_c},           {"cpp", probe_source_cpp},     {"csharp", probe_source_cs},
    {"go", probe_source_go},         {"java", probe_source_java},   {"javascript", probe_source_js},
    {"kotlin", probe_source_kt},     {"pascal", probe_source_pas},  {"php", probe_source_php},
    {"python", probe_source_python}, {"python2", probe_source_py2}, {"ruby", probe_source_rb},
    {"rust", probe_source_rs},
};

const char *probe_source_for(const struct language_family *family)
{
    for (size_t i = 0; i < COUNT_OF(probes); i++)
        if (text_equal(probes[i].family, family->name))
            return probes[i].source;
    return NULL;
}
