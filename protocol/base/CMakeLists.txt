add_library(aj_base STATIC
    retry.c buffer.c child.c clock.c error.c file.c http.c http_client.c json.c
    log.c loop.c memory.c scratch.c sha256.c shortage.c stop_signals.c string_list.c text.c timer.c
    worker.c yaml.c)
target_link_libraries(aj_base PUBLIC
    PkgConfig::libevent_core PkgConfig::libcurl PkgConfig::json-c PkgConfig::libsodium
    PkgConfig::yaml-0.1 ${UNISTRING_LIBRARY} Threads::Threads m)
