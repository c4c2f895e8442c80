target_sources(aj_adapters PRIVATE
    channel.c dmoj.c frame.c machine.c request.c handshake.c submit.c
    inventory.c problems_dir.c tls.c transcript.c)
target_link_libraries(aj_adapters PUBLIC PkgConfig::zlib ${EVENT_OPENSSL_LIBRARY} PkgConfig::openssl)
