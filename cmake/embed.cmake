# Takes absolute paths. They are kept in one list, since Ninja refuses a path that is named twice.
function(reconfigure_on_change)
    get_property(paths DIRECTORY ${PROJECT_SOURCE_DIR} PROPERTY CMAKE_CONFIGURE_DEPENDS)
    list(APPEND paths ${ARGN})
    list(REMOVE_DUPLICATES paths)
    set_property(DIRECTORY ${PROJECT_SOURCE_DIR} PROPERTY CMAKE_CONFIGURE_DEPENDS ${paths})
endfunction()

# Builds a text file into a target as `const char SYMBOL[]`, so that scripts and templates stay
# files of their own language. Several files are joined.
function(embed_text target symbol)
    set(digits "")
    foreach(path ${ARGN})
        get_filename_component(path ${path} ABSOLUTE)
        reconfigure_on_change(${path})
        file(READ ${path} more HEX)
        string(APPEND digits ${more})
    endforeach()
    string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${digits}")
    set(source ${PROJECT_BINARY_DIR}/embedded/${symbol}.c)
    file(CONFIGURE OUTPUT ${source} CONTENT "const char ${symbol}[] = {${bytes}0};\n")
    target_sources(${target} PRIVATE ${source})
endfunction()
