"""The `/regression` routes."""

from fastapi import APIRouter

from galton.api.regression import glm, penalized, linear, prediction, trees

ROUTERS: list[APIRouter] = [
    linear.router,
    glm.router,
    penalized.router,
    prediction.router,
    trees.router,
]
