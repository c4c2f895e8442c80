add_library(aj_problem STATIC language.c)
target_link_libraries(aj_problem PUBLIC aj_runner PkgConfig::libzip)
