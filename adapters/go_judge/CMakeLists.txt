target_sources(aj_adapters PRIVATE
    api.c cmd.c ending.c execute.c go_judge.c janitor.c probe.c recognise.c shelf.c step.c
    sweep.c)
