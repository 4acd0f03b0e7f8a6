"""The `/distributions` routes."""

from galton.api.distributions import evaluation, fitting

ROUTERS = [evaluation.router, fitting.router]
