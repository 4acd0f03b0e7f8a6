"""Galton: distributions, Monte Carlo and regression over HTTP."""
