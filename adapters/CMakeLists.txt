add_library(aj_adapters STATIC adapter.c)
target_link_libraries(aj_adapters PUBLIC aj_problem)
add_subdirectory(command)
add_subdirectory(jobe)
