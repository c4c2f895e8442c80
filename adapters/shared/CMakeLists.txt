target_sources(aj_adapters PRIVATE
    build_end.c endpoint.c judge_call.c launch.c launcher_driver.c piece_digest.c plan_writer.c report_reader.c scorecard.c stream.c
    toolchain.c zip_writer.c)
