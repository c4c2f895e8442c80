# Each header comes after those that it includes.
set(parts wire.h need.h blake2b.h span.h base64.h report.h plan.h confine.h usage.h spawn.h watch.h
    folder.h base64.c blake2b.c confine_calls.c confine_files.c folder.c need.c plan.c report.c
    span.c spawn.c usage.c watch.c)
list(TRANSFORM parts PREPEND ${PROJECT_SOURCE_DIR}/adapters/jobe/launcher/)
list(APPEND parts guard.h room.h guard.c main.c)

# QingdaoU compiles one source.
set(whole "")
foreach(part ${parts})
    file(READ ${part} text)
    string(APPEND whole "${text}")
endforeach()
string(REGEX REPLACE "#pragma once|#include \"[^\"]*\"" "" whole "${whole}")
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/launcher.c "${whole}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${parts})

# Built here only so that the compiler and the linter see it.
add_library(qingdao-launcher OBJECT guard.c main.c)
