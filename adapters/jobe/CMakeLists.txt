target_sources(aj_adapters PRIVATE jobe.c)
