"""The benchmark behind tests/bench/run; docs/internals/speed.md has the method."""
