target_sources(aj_adapters PRIVATE
    api.c documents.c domjudge.c find.c poll.c probe.c 
page.c session.c submit.c sweep.c upload.c)
