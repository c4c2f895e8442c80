target_sources(aj_gateway PRIVATE
    coverage.c doctor.c examination.c findings.c redis_check.c report.c server_check.c specimen.c
    speed.c)
embed_text(aj_gateway specimen_source_c programs/specimen.c)
embed_text(aj_gateway specimen_source_python programs/specimen.py)
