target_sources(aj_adapters PRIVATE
    limits.c submission.c api.c execute.c judge0.c languages.c toolchain.c
    send.c)
embed_text(aj_adapters judge0_syntax_check syntax_check.py)
