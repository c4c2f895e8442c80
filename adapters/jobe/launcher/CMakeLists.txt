# Each header comes after those that it includes.
set(headers wire.h need.h blake2b.h span.h base64.h report.h plan.h confine.h usage.h spawn.h
    watch.h folder.h)
set(sources base64.c blake2b.c confine_calls.c confine_files.c folder.c main.c need.c plan.c
    report.c span.c spawn.c usage.c watch.c)

# Jobe compiles one source, so the files are joined into one.
set(joined "")
foreach(name ${headers} ${sources})
    file(READ ${name} text)
    string(REGEX REPLACE "#pragma once|#include \"[^\"]*\"" "" text "${text}")
    string(APPEND joined "#line 1 \"${name}\"\n${text}")
endforeach()
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/launcher.c "${joined}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers} ${sources})

# Built here only so that the compiler and the linter see it.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|aarch64)$")
    add_executable(jobe-launcher ${sources})
endif()
