"""Simulation, integration, resampling and the classic experiments."""
