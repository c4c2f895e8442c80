# A judge compiles one source. This joins the shared parts of the launcher and an adapter's own
# files into one, and builds it into a target as `const char SYMBOL[]`.
function(embed_launcher target symbol)
    # Each header comes after those that it includes.
    set(files wire.h fail.h blake2b.h span.h base64.h chacha20.h condense.h report.h plan.h confine.h
        spawn.h watch.h task.h base64.c blake2b.c chacha20.c condense.c confine.c fail.c plan.c
        report.c span.c spawn.c task.c watch.c)
    list(TRANSFORM files PREPEND ${PROJECT_SOURCE_DIR}/adapters/shared/launcher/)
    list(TRANSFORM ARGN PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
    list(APPEND files ${ARGN})

    set(joined "")
    foreach(path ${files})
        get_filename_component(name ${path} NAME)
        file(READ ${path} text)
        string(REGEX REPLACE "#pragma once|#include \"[^\"]*\"" "" text "${text}")
        string(APPEND joined "#line 1 \"${name}\"\n${text}")
    endforeach()
    file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/launcher.c "${joined}")
    reconfigure_on_change(${files})
    embed_text(${target} ${symbol} ${CMAKE_CURRENT_BINARY_DIR}/launcher.c)

    # Built here only so that the compiler and the linter see it.
    if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|aarch64)$")
        get_filename_component(adapter ${CMAKE_CURRENT_SOURCE_DIR} NAME)
        add_executable(${adapter}-launcher ${files})
        target_link_libraries(${adapter}-launcher PRIVATE Threads::Threads)
    endif()
endfunction()
