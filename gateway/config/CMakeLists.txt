add_library(aj_config STATIC
    backends.c config.c entry.c expand.c languages.c problems.c program.c quantity.c redis.c
    secret.c settings.c suggest.c url.c)
embed_text(aj_config config_template template.yml)
target_link_libraries(aj_config PUBLIC aj_adapters)
