add_library(aj_runner STATIC
    files.c calls.c claim.c handshake.c identity.c leases.c result.c server.c
    session.c trial.c)
target_link_libraries(aj_runner PUBLIC aj_base)
