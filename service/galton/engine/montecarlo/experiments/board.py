"""Monopoly's rules of movement, as two tables that both the simulation and the exact Markov chain follow.

A token's state is `square + SQUARES * doubles`, where `doubles` counts those just rolled in a row.
"""

from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from galton.engine.shapes import Floats, Matrix

NAMES = (
    *("GO", "Mediterranean Avenue", "Community Chest", "Baltic Avenue", "Income Tax"),
    *("Reading Railroad", "Oriental Avenue", "Chance", "Vermont Avenue", "Connecticut Avenue"),
    *("Jail", "St. Charles Place", "Electric Company", "States Avenue", "Virginia Avenue"),
    *("Pennsylvania Railroad", "St. James Place", "Community Chest", "Tennessee Avenue", "New York Avenue"),
    *("Free Parking", "Kentucky Avenue", "Chance", "Indiana Avenue", "Illinois Avenue"),
    *("B. & O. Railroad", "Atlantic Avenue", "Ventnor Avenue", "Water Works", "Marvin Gardens"),
    *("Go To Jail", "Pacific Avenue", "North Carolina Avenue", "Community Chest", "Pennsylvania Avenue"),
    *("Short Line", "Chance", "Park Place", "Luxury Tax", "Boardwalk"),
)
SQUARES = len(NAMES)
GO, JAIL, GO_TO_JAIL = 0, 10, 30
DECK = 16
_RAILWAYS, _UTILITIES = (5, 15, 25, 35), (12, 28)
_DOUBLES_TO_JAIL = 3
_STATES = SQUARES * _DOUBLES_TO_JAIL
_ROLLS_TO_SETTLE = 2**10

Moves = NDArray[np.uint8]
"""For each state, the state that follows each of some equally likely events."""


@lru_cache(maxsize=8)
def after_dice(sides: int) -> Moves:
    doubles, square = np.divmod(np.arange(_STATES)[:, None], SQUARES)
    first, second = np.divmod(np.arange(sides**2), sides)
    doubles = np.where(first == second, doubles + 1, 0)
    moved = (square + (first + 1) + (second + 1)) % SQUARES + SQUARES * doubles
    return np.where(doubles == _DOUBLES_TO_JAIL, JAIL, moved).astype(np.uint8)


@cache
def after_cards() -> Moves:
    """The events are pairs of a Chance and a Community Chest card, since one move can call for both."""
    ends = np.array([[end for card in _chance(square) for end in _community_chest(card)] for square in range(SQUARES)])
    moves = [np.where(ends == GO_TO_JAIL, JAIL, ends + SQUARES * doubles) for doubles in range(_DOUBLES_TO_JAIL)]
    return np.concatenate(moves).astype(np.uint8)


@cache
def long_run_shares(sides: int) -> Floats:
    """The share of rolls that end on each square. Powers of the chain keep its zeros exact, which solving would not."""
    one_roll = _transitions(after_dice(sides)) @ _transitions(after_cards())
    shares = np.linalg.matrix_power(one_roll, _ROLLS_TO_SETTLE)[GO].reshape(-1, SQUARES).sum(axis=0)
    return shares / shares.sum()


def _transitions(moves: Moves) -> Matrix:
    return np.array([np.bincount(row, minlength=_STATES) / row.size for row in moves])


def _chance(square: int) -> list[int]:
    railway, utility = _next(_RAILWAYS, square), _next(_UTILITIES, square)
    return _deck("Chance", square, [GO, GO_TO_JAIL, 11, 24, 39, 5, railway, railway, utility, square - 3])


def _community_chest(square: int) -> list[int]:
    return _deck("Community Chest", square, [GO, GO_TO_JAIL])


def _deck(name: str, square: int, destinations: list[int]) -> list[int]:
    """Where each card leaves a token. Away from the deck's squares, none moves it."""
    moving = destinations if NAMES[square] == name else []
    return moving + [square] * (DECK - len(moving))


def _next(squares: tuple[int, ...], square: int) -> int:
    return min(squares, key=lambda other: (other - square) % SQUARES)
