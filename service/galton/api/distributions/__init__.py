"""The `/distributions` routes."""

from galton.api.distributions import evaluation

ROUTERS = [evaluation.router]
