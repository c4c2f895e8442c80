add_library(aj_config STATIC
    backends.c changes.c config.c languages.c entry.c hours.c
    program.c quantity.c redis.c settings.c suggest.c url.c)
embed_text(aj_config config_template template.yml)
embed_text(aj_config probe_source_python ../pool/probes/probe.py)
foreach(extension c cpp cs go java js kt pas php py2 rb rs)
    embed_text(aj_config probe_source_${extension} ../pool/probes/probe.${extension})
endforeach()
target_link_libraries(aj_config PUBLIC aj_adapters)
