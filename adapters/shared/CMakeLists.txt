target_sources(aj_adapters PRIVATE plan_writer.c report_reader.c scorecard.c stream.c toolchain.c)
