add_subdirectory(config)

add_library(aj_gateway STATIC
    jobs/delivery.c jobs/fetch.c jobs/history.c jobs/intake.c jobs/job.c jobs/package_cache.c
    jobs/peers.c jobs/persist.c jobs/quarantine.c jobs/renewal.c jobs/replicas.c jobs/shadow.c
    jobs/trials.c jobs/workspace.c
    pool/arbiter.c pool/attempt.c pool/backend.c pool/deadline.c pool/failure_log.c
    pool/good_sources.c pool/health.c pool/language_table.c pool/load.c pool/poller.c pool/pool.c
    pool/probe.c pool/sickness.c pool/slots.c pool/speed.c pool/task.c pool/turns.c pool/vouch.c)
target_link_libraries(aj_gateway PUBLIC aj_config PkgConfig::hiredis)

target_sources(aj_gateway PRIVATE
    redis/client.c redis/command_inbox.c redis/commands.c redis/comparisons.c redis/connection.c redis/guest.c
    redis/link.c redis/presence.c redis/private_redis.c redis/records.c redis/redis.c redis/replies.c
    redis/script.c redis/sentinels.c redis/sharing.c redis/views.c)
target_sources(aj_gateway PRIVATE
    jobs/evidence.c redis/forget.c redis/journal.c redis/reading.c redis/rejudges.c redis/upkeep.c
    redis/view_ids.c redis/view_results.c)
target_sources(aj_gateway PRIVATE redis/figures.c redis/finding_list.c redis/tls.c redis/words.c)
target_link_libraries(aj_gateway PUBLIC ${EVENT_OPENSSL_LIBRARY} PkgConfig::openssl)

# Each script starts with the functions of the files in scripts/shared that are named after SHARING.
function(embed_scripts)
    cmake_parse_arguments(scripts "" "" SHARING ${ARGN})
    list(TRANSFORM scripts_SHARING REPLACE ".+" "redis/scripts/shared/\\0.lua")
    foreach(script ${scripts_UNPARSED_ARGUMENTS})
        embed_text(aj_gateway ${script}_script ${scripts_SHARING} redis/scripts/${script}.lua)
    endforeach()
endfunction()

embed_scripts(add_comparison view_comparisons add_figures view_figures claim_notice
    adopt_jobs beat collect_orders count_slots forget_entries free_slot hand_over
    hello inspect leave read_answers save_baseline save_guest
    save_job take_slot turn view_ids view_job_ids view_jobs
    view_overview view_stories)
embed_scripts(add_event give_order save_backend SHARING journal)
embed_scripts(end_job forget mark_rejudge trim_history view_results view_stream SHARING history)
embed_scripts(dismiss index_history SHARING history journal)

add_subdirectory(cli)
add_subdirectory(daemon)
add_subdirectory(evaluate)
add_subdirectory(monitor)
add_subdirectory(web)

add_executable(aj-gateway main.c)
target_link_libraries(aj-gateway PRIVATE aj_gateway)
target_link_options(aj-gateway PRIVATE LINKER:-z,relro,-z,now)
set_target_properties(aj-gateway PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
