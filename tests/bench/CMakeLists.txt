add_executable(bench-peer peer/judges.c peer/main.c peer/reply.c peer/server.c)
target_link_libraries(bench-peer PRIVATE aj_base PkgConfig::libevent_extra)

add_executable(bench-replay replay.c)
target_link_libraries(bench-replay PRIVATE aj_base)

add_custom_target(bench-tools DEPENDS bench-peer bench-replay)
