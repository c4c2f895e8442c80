add_subdirectory(config)

add_library(aj_gateway STATIC
    console/judge.c console/output.c console/setup.c console/status.c console/verdict.c
    daemon/controls.c daemon/daemon.c daemon/greeter.c daemon/publisher.c daemon/state_dir.c
    daemon/supervisor.c
    evaluate/calibrate.c evaluate/comparing.c evaluate/evaluate.c evaluate/grading.c
    evaluate/plan.c evaluate/remote.c evaluate/runs.c evaluate/sheet.c evaluate/shift.c
    evaluate/sending.c evaluate/testing.c evaluate/watching.c
    jobs/appetite.c jobs/cache.c jobs/delivery.c jobs/fetch.c jobs/intake.c jobs/inventory.c
    jobs/job.c
    jobs/judging.c jobs/keeping.c jobs/life.c jobs/quarantine.c jobs/recovery.c jobs/renewal.c
    jobs/replicas.c jobs/sharing.c jobs/snag.c jobs/staging.c jobs/story.c jobs/trials.c
    jobs/unpack.c
    ledger/inquiry.c ledger/ledger.c ledger/link.c ledger/presence.c ledger/private_redis.c
    ledger/records.c ledger/script.c
    ledger/shares.c
    pool/arbiter.c pool/attempt.c pool/checkup.c pool/drill.c pool/health.c pool/member.c pool/poller.c
    pool/pool.c pool/probe.c pool/roster.c pool/slot.c pool/survey.c pool/task.c pool/turns.c)
target_link_libraries(aj_gateway PUBLIC aj_config PkgConfig::hiredis)

target_sources(aj_gateway PRIVATE ledger/approach.c ledger/connection.c ledger/sentinels.c)
if(hiredis_ssl_FOUND)
    target_sources(aj_gateway PRIVATE ledger/tls.c)
    target_link_libraries(aj_gateway PUBLIC PkgConfig::hiredis_ssl)
else()
    target_sources(aj_gateway PRIVATE ledger/no_tls.c)
endif()

foreach(script adopt_jobs beat count_slots end_job free_slot hand_over hello leave
        save_backend save_job take_slot turn)
    embed_text(aj_gateway ${script}_script ledger/scripts/${script}.lua)
endforeach()
add_subdirectory(console)
add_subdirectory(doctor)
add_subdirectory(web)
add_subdirectory(export)
add_subdirectory(init)

add_executable(aj-gateway main.c)
target_link_libraries(aj-gateway PRIVATE aj_gateway)
target_link_options(aj-gateway PRIVATE LINKER:-z,relro,-z,now)
set_target_properties(aj-gateway PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
