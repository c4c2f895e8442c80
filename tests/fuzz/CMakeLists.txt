# With AJ_FUZZ each file in targets/ is a program of libFuzzer's. Otherwise it gets a main() that
# replays files, and is a test.
add_library(fuzz_support STATIC
    support/backend.c support/fake_judge.c support/fuzz.c support/invariants.c
    support/placeholders.c)
target_link_libraries(fuzz_support PUBLIC aj_config fake_loop)
if(AJ_FUZZ)
    add_library(fuzz_main OBJECT support/mutator.c)
    target_link_options(fuzz_main INTERFACE -fsanitize=fuzzer)
else()
    add_library(fuzz_main OBJECT support/replay.c)
    add_test(NAME fuzz_seeds
        COMMAND /usr/bin/python3 ${CMAKE_CURRENT_SOURCE_DIR}/seeds.py seeds)
    set_tests_properties(fuzz_seeds PROPERTIES FIXTURES_SETUP fuzz_seeds)
endif()
target_link_libraries(fuzz_main PUBLIC fuzz_support)

# The other arguments are the functions that the target replaces.
function(fuzz_target name)
    add_executable(fuzz_${name} targets/${name}.c)
    target_link_libraries(fuzz_${name} PRIVATE fuzz_main)
    use_fakes(fuzz_${name} ${ARGN})
    if(NOT AJ_FUZZ)
        add_test(NAME fuzz_${name} COMMAND fuzz_${name} seeds/${name})
        set_tests_properties(fuzz_${name} PROPERTIES FIXTURES_REQUIRED fuzz_seeds)
    endif()
endfunction()

foreach(name archive checker claim compare dmoj ejudge_report formats package_config policy)
    fuzz_target(${name})
endforeach()
fuzz_target(config access file_read file_size getenv)
foreach(name executors graders)
    fuzz_target(${name} child_run http_send ${FAKE_LOOP_FUNCTIONS})
endforeach()
