target_sources(aj_adapters PRIVATE qingdao.c)
embed_launcher(aj_adapters qingdao_launcher_source
    launcher/guard.h launcher/room.h launcher/guard.c launcher/main.c)
