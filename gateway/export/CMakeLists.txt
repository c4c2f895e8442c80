target_sources(aj_gateway PRIVATE
    bundle.c dial_in.c draft.c export.c foreground.c lookup.c manager.c origin.c push.c selection.c)
