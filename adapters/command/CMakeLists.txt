target_sources(aj_adapters PRIVATE
    answer.c command.c exchange.c execute.c grade.c list.c request.c score.c submit.c)
