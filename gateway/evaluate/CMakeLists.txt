target_sources(aj_gateway PRIVATE
    batch.c calibrate.c evaluate.c executor_attempt.c grader_attempt.c plan.c test_results.c)
