"""The parts of tests/chaos."""
