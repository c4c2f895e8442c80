target_sources(aj_adapters PRIVATE
    answer.c api.c assignment.c execute.c probe.c qingdao.c report.c request.c)
add_subdirectory(launcher)
embed_text(aj_adapters qingdao_launcher_source ${CMAKE_CURRENT_BINARY_DIR}/launcher/launcher.c)
