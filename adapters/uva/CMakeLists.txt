target_sources(aj_adapters PRIVATE
    call.c uva.c poll.c matching.c uhunt.c problem_type.c page.c submit.c 
)
