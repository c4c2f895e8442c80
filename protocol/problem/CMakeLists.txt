add_library(aj_problem STATIC
    archive.c bare_code.c checker.c compare.c details.c jvm_main.c language.c measurement.c
    outcome.c output_only.c overlay.c package.c package_config.c package_warnings.c policy.c
    policy_rules.c scalar.c schema.c score.c source.c standard_io.c test_set.c zip_reader.c)
target_link_libraries(aj_problem PUBLIC aj_runner PkgConfig::libzip)
