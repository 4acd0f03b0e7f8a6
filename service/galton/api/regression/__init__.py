"""The `/regression` routes."""

from fastapi import APIRouter

from galton.api.regression import comparison, glm, inversion, linear, nonlinear, penalized, prediction, trees

ROUTERS: list[APIRouter] = [
    linear.router,
    glm.router,
    penalized.router,
    comparison.router,
    nonlinear.router,
    prediction.router,
    inversion.router,
    trees.router,
]
