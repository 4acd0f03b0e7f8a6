"""The `/regression` routes."""

from fastapi import APIRouter

from galton.api.regression import linear, prediction, trees

ROUTERS: list[APIRouter] = [
    linear.router,
    prediction.router,
    trees.router,
]
