add_library(aj_problem STATIC
    archive.c bare_code.c checker.c compare.c score.c jvm_main.c language.c measurement.c
    outcome.c output_only.c package_config.c package.c package_faults.c package_warnings.c policy.c
    schema.c source.c standard_io.c)
target_link_libraries(aj_problem PUBLIC aj_runner PkgConfig::libzip)
