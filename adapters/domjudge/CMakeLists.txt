target_sources(aj_adapters PRIVATE
    api.c documents.c domjudge.c find.c poll.c probe.c 
submit.c)
