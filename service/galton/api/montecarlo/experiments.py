"""The classic experiments."""

from typing import Annotated

from fastapi import APIRouter

from galton.api.fields import whole
from galton.api.montecarlo.requests import PrecisionRequest
from galton.api.route import compute
from galton.engine.limits import LIMITS
from galton.engine.montecarlo.experiments.monopoly import Monopoly, play_monopoly
from galton.engine.montecarlo.experiments.monty_hall import MontyHall, play_monty_hall
from galton.engine.montecarlo.experiments.pi import Pi, estimate_pi

router = APIRouter(prefix="/montecarlo", tags=["montecarlo"])

_QUICK_DRAWS = 2**19


class PiRequest(PrecisionRequest):
    def is_quick(self) -> bool:
        return self.goal().n <= _QUICK_DRAWS


class MontyHallRequest(PrecisionRequest):
    doors: Annotated[int, *whole(2, LIMITS.doors)] = 3
    """Doors, one of which hides the car."""
    opened: Annotated[int, *whole(0, LIMITS.doors)] | None = None
    """Empty doors that the host opens. By default all but the player's and one more."""

    def is_quick(self) -> bool:
        return self.goal().n <= _QUICK_DRAWS


class MonopolyRequest(PrecisionRequest):
    dice_sides: Annotated[int, *whole(2, LIMITS.dice_sides)] = 6
    """Sides of each of the two dice."""


@compute(router, "/pi", {"n": 100_000, "seed": 1})
def simulate_pi(request: PiRequest) -> Pi:
    """Estimate pi by throwing darts at a square."""
    return estimate_pi(request.goal())


@compute(router, "/monty-hall", {"n": 100_000, "seed": 1})
def simulate_monty_hall(request: MontyHallRequest) -> MontyHall:
    """Play the Monty Hall game, staying and switching."""
    opened = request.doors - 2 if request.opened is None else request.opened
    return play_monty_hall(request.doors, opened, request.goal())


@compute(router, "/monopoly", {"n": 100_000, "seed": 1})
def simulate_monopoly(request: MonopolyRequest) -> Monopoly:
    """Find how often a Monopoly roll ends on each square."""
    return play_monopoly(request.dice_sides, request.goal())
