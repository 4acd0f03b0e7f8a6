"""The `/regression` routes."""

from fastapi import APIRouter

ROUTERS: list[APIRouter] = []
