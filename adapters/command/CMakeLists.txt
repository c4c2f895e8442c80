target_sources(aj_adapters PRIVATE answer.c command.c exchange.c execute.c request.c submit.c)
