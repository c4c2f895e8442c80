target_sources(aj_adapters PRIVATE
    checker_source.c convert.c foreign.c foreign_files.c formats.c hosting.c html.c read_coderunner.c
    read_dmoj.c read_dmoj_programs.c read_fps.c read_kattis.c read_plain.c read_polygon.c read_qingdao.c read_sinol.c
    solutions.c unpack.c write_dmoj.c write_domjudge.c xml.c)
target_link_libraries(aj_adapters PUBLIC PkgConfig::expat PkgConfig::libarchive PkgConfig::libzip m)
embed_text(aj_adapters comparer_source programs/comparer.c)
embed_text(aj_adapters wrapper_source_c programs/wrapper.c)
embed_text(aj_adapters wrapper_source_python programs/wrapper.py)
embed_text(aj_adapters validator_source programs/validator.py)
embed_text(aj_adapters dmoj_grader_source programs/dmoj_grader.py)
embed_text(aj_adapters domjudge_run_source programs/domjudge_run.py)
embed_text(aj_adapters dmoj_checkers_source programs/dmoj_checkers.py)
