"""The parts of `python -m benchmarks.sweep`."""
