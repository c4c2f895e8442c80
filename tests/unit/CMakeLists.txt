pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

add_compile_definitions(RECORDINGS="${PROJECT_SOURCE_DIR}/tests/recordings")

add_library(aj_simulation STATIC
    simulation/fake_judge.c simulation/fake_redis.c simulation/fake_server.c simulation/simulation.c)
target_link_libraries(aj_simulation PUBLIC aj_gateway fake_loop PkgConfig::cmocka)

# Each folder tests with the library of the same name, one program to a file.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.c)
foreach(source ${sources})
    get_filename_component(library ${source} DIRECTORY)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE aj_${library} PkgConfig::cmocka)
    if(library STREQUAL simulation)
        use_fakes(${name} ${FAKE_LOOP_FUNCTIONS} attachment_send download_file leases_send
            records_end records_load records_save redis_is_open runner_claim runner_progress
            runner_report session_last_success_ms session_may_claim)
    endif()
    add_test(NAME ${name} COMMAND ${name})
endforeach()
