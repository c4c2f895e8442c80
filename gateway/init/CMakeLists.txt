target_sources(aj_gateway PRIVATE address.c init.c proposal.c search.c)
