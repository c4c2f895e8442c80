target_sources(aj_gateway PRIVATE access.c listener.c meter.c metrics.c web.c)
target_link_libraries(aj_gateway PUBLIC PkgConfig::libevent_extra)
