target_sources(aj_adapters PRIVATE qingdao.c)
embed_launcher(aj_adapters qingdao_launcher_source
    launcher/cache.h launcher/guard.h launcher/room.h launcher/cache.c launcher/guard.c
    launcher/main.c)
