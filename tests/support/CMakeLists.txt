add_library(fake_loop STATIC fake_loop.c)
target_link_libraries(fake_loop PUBLIC aj_base)

# Links a program with the fake_NAME of each function named; see FAKE in fake_loop.h.
function(use_fakes target)
    list(TRANSFORM ARGN PREPEND LINKER:--wrap=)
    target_link_options(${target} PRIVATE ${ARGN})
endfunction()

set(FAKE_LOOP_FUNCTIONS clock_steady_ms clock_wall_ms loop_free loop_new loop_run loop_stop
    randombytes_buf randombytes_uniform timer_ensure timer_free timer_is_set timer_new timer_set
    timer_stop worker_remove_tree worker_run worker_run_alone PARENT_SCOPE)

add_executable(list_settings list_settings.c)
target_link_libraries(list_settings PRIVATE aj_config)
use_fakes(list_settings settings_read settings_read_section)

add_executable(gateway_with_example with_example.c
    ${PROJECT_SOURCE_DIR}/adapters/example/example.c ${PROJECT_SOURCE_DIR}/gateway/main.c)
target_link_libraries(gateway_with_example PRIVATE aj_gateway)
use_fakes(gateway_with_example adapter_find)
