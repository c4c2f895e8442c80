"""The benchmark behind tests/bench/run; docs/speed.md has the method."""
