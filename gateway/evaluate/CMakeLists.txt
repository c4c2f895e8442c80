target_sources(aj_gateway PRIVATE
    calibrate.c comparing.c evaluate.c grading.c plan.c remote.c runs.c sending.c sheet.c shift.c
    testing.c watching.c)
