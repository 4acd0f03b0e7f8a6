"""The `/montecarlo` routes."""

from fastapi import APIRouter

ROUTERS: list[APIRouter] = []
