target_sources(aj_gateway PRIVATE
    batch.c calibrate.c compiler_check.c confirm.c evaluate.c executor_attempt.c file_stamp.c
    grader_attempt.c plan.c shared_package.c skipping.c test_results.c)
