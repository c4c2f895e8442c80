target_sources(aj_gateway PRIVATE
    console.c control.c differences.c discovery.c events.c init.c jobs.c judge.c output.c setup.c status.c waiter.c
    forget.c history.c html.c rejudge.c rejudging.c report.c selection.c
    doctor/backend_check.c doctor/coverage.c doctor/doctor.c doctor/findings.c doctor/redis_check.c
    doctor/report.c doctor/sample_job.c doctor/sample_program.c doctor/scoring_check.c
    doctor/server_check.c package_check.c
    export/bundle.c export/destination.c export/draft.c export/export.c export/manager.c
    export/problem_source.c export/push.c
    import/import.c import/packaging.c import/proof.c)
embed_text(aj_gateway sample_source_c doctor/programs/sample.c)
embed_text(aj_gateway sample_source_python doctor/programs/sample.py)
embed_text(aj_gateway report_style report.css)
