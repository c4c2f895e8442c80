target_sources(aj_adapters PRIVATE
    answer.c api.c batch.c cache.c execute.c jobe.c languages.c probe.c report.c request.c)
add_subdirectory(launcher)
embed_text(aj_adapters jobe_launcher_source ${CMAKE_CURRENT_BINARY_DIR}/launcher/launcher.c)
