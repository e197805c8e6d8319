"""The tasks of the benchmark study."""
