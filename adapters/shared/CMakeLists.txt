target_sources(aj_adapters PRIVATE plan_writer.c report_reader.c stream.c toolchain.c)
