add_library(aj_runner STATIC result.c)
target_link_libraries(aj_runner PUBLIC aj_base)
