"""The `/montecarlo` routes."""

from galton.api.montecarlo import experiments, resampling, sensitivity, simulation

ROUTERS = [simulation.router, sensitivity.router, resampling.router, experiments.router]
