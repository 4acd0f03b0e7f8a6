"""Galton over HTTP beside its peers: `python -m benchmarks [words in the rows wanted]`."""
