target_sources(aj_adapters PRIVATE
    allowance.c answer.c api.c execute.c judge0.c languages.c parcel.c probe.c recipe.c
    recognise.c request.c submission.c)
embed_text(aj_adapters judge0_syntax_check syntax_check.py)
