add_library(aj_problem STATIC
    archive.c compare.c details.c language.c outcome.c overlay.c package.c package_config.c
    scalar.c schema.c score.c standard_io.c test_set.c zip_reader.c)
target_link_libraries(aj_problem PUBLIC aj_runner PkgConfig::libzip)
