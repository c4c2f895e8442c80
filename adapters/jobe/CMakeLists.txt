target_sources(aj_adapters PRIVATE
    answer.c api.c batch.c cache.c execute.c jobe.c languages.c probe.c recognise.c report.c
    request.c)
embed_launcher(aj_adapters jobe_launcher_source launcher/main.c)
