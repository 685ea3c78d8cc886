"""Reproduces the experiments of "The Dataset Multiplicity Problem". Run `python -m benchmarks.paper --help`."""
