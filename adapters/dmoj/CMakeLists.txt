target_sources(aj_adapters PRIVATE
    channel.c dmoj.c frame.c machine.c languages.c listener.c lobby.c probe.c request.c submit.c
    survey.c transcript.c)
target_link_libraries(aj_adapters PUBLIC PkgConfig::zlib)
