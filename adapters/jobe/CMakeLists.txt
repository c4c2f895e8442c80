target_sources(aj_adapters PRIVATE file_cache.c jobe.c)
embed_launcher(aj_adapters jobe_launcher_source launcher/main.c)
