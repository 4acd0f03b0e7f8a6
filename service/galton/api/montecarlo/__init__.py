"""The `/montecarlo` routes."""

from galton.api.montecarlo import convergence, experiments, integration, resampling, sensitivity, simulation

ROUTERS = [area.router for area in (simulation, sensitivity, integration, resampling, experiments, convergence)]
