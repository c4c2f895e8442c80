target_sources(aj_adapters PRIVATE
    build_end.c chain.c kept_build.c later.c plan_writer.c report_reader.c scorecard.c stream.c
    toolchain.c zip_writer.c)
