target_sources(aj_adapters PRIVATE
    api.c cmd.c execute.c go_judge.c cleanup.c file_set.c kept_inputs.c step.c)
