target_sources(aj_gateway PRIVATE
    cells.c events.c export.c export_report.c failures.c idle.c jobs.c judge.c output.c password.c
    progress.c setup.c since.c status.c steer.c verdict.c visit.c)
