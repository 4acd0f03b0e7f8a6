"""The `/montecarlo` routes."""

from galton.api.montecarlo import experiments, resampling

ROUTERS = [resampling.router, experiments.router]
