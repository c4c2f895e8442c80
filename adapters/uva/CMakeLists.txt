target_sources(aj_adapters PRIVATE
    call.c catalog.c find.c inference.c listing.c memo.c order.c page.c poll.c prepare.c probe.c
    session.c submit.c uva.c verdict.c)
