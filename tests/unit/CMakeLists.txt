pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

add_compile_definitions(RECORDINGS="${PROJECT_SOURCE_DIR}/tests/recordings")

# Each folder tests the library of the same name, one program to a file.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.c)
foreach(source ${sources})
    get_filename_component(library ${source} DIRECTORY)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE aj_${library} PkgConfig::cmocka)
    add_test(NAME ${name} COMMAND ${name})
endforeach()
