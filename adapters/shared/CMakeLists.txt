target_sources(aj_adapters PRIVATE chain.c later.c plan_writer.c report_reader.c scorecard.c stream.c toolchain.c)
