"""Throw-away fleets, for the demo, the benchmark and the tests."""
