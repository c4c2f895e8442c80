target_sources(aj_adapters PRIVATE
    answer.c api.c assignment.c execute.c probe.c qingdao.c recognise.c report.c request.c)
embed_launcher(aj_adapters qingdao_launcher_source
    launcher/guard.h launcher/room.h launcher/guard.c launcher/main.c)
