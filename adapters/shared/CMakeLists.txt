target_sources(aj_adapters PRIVATE stream.c toolchain.c)
