target_sources(aj_adapters PRIVATE
    api.c documents.c domjudge.c find.c languages.c list_reader.c poll.c probe.c problems.c
    recognise.c submit.c upload.c)
