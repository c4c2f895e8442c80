"""A practice Server, a practice judge and samples, for the quickstart and the tests."""
