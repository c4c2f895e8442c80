target_sources(aj_gateway PRIVATE
    cells.c events.c failures.c idle.c jobs.c since.c steer.c visit.c
    ../daemon/steering.c
    ../ledger/orders.c ../ledger/orders_inbox.c ../ledger/replies.c ../ledger/views.c
    ../ledger/watch.c)

foreach(script collect_orders give_order read_answers
               view_job_ids view_jobs view_overview view_stories view_stream)
    embed_text(aj_gateway ${script}_script ../ledger/scripts/${script}.lua)
endforeach()
