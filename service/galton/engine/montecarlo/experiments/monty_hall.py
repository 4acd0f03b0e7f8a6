"""The Monty Hall game: a car behind one door, a host who opens others, and the choice to stay or switch."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from galton.engine.errors import Refusal
from galton.engine.estimate import Estimate, proportion
from galton.engine.kernels import In, kernel
from galton.engine.montecarlo.driver import Goal, Stopped, accumulate
from galton.engine.results import Columns, Described, Result, columns_of
from galton.engine.shapes import Ints
from galton.engine.streams import Stream

_LARGEST_WORD = np.uint64(2**64 - 1)


@dataclass(frozen=True)
class WinningChances(Described):
    stay: float
    """By keeping the first door."""
    switch: float
    """By taking one of the other closed doors at random."""


@dataclass(frozen=True, kw_only=True)
class MontyHall(Result):
    stay: Estimate
    """The share of games won by keeping the first door."""
    switch: Estimate
    """The share of the same games won by taking one of the other closed doors at random."""
    exact: WinningChances
    """The true probabilities."""
    doors: int
    """Doors in the game."""
    opened: int
    """Doors that the host opens."""
    n: int
    """Games played."""
    seed: int
    """The seed that repeats this result."""
    stopped: Stopped
    """What ended the run."""

    def main_table(self) -> Columns:
        exact = [self.exact.stay, self.exact.switch]
        return {"strategy": ["stay", "switch"], **columns_of([self.stay, self.switch]), "exact": exact}


def play_monty_hall(doors: int, opened: int, goal: Goal) -> MontyHall:
    if (others := doors - 1 - opened) < 1:
        detail = f"Of {doors:,} doors the host can open at most {doors - 2:,}: the player's and one more stay closed."
        raise Refusal(detail, pointer="#/opened")

    def shares(tally: Ints) -> list[Estimate]:
        *wins, n = tally.tolist()
        return [proportion(won, n, goal.confidence) for won in wins]

    outcome = accumulate(partial(_play, doors, others, goal.seed), goal, shares)
    stay, switch = shares(outcome.summary)
    return MontyHall(
        stay=stay,
        switch=switch,
        exact=WinningChances(1 / doors, (doors - 1) / (doors * others)),
        doors=doors,
        opened=opened,
        n=outcome.n,
        seed=goal.seed,
        stopped=outcome.stopped,
    )


def _play(doors: int, others: int, seed: int, draws: range) -> Ints:
    games = Stream(seed, "monty-hall", draws.start).bits(len(draws))
    return np.array([*_wins(games, doors, others), len(draws)])


@kernel
def _wins(games: In[np.uint64], doors: int, others: int) -> tuple[int, int]:
    """A word is read as a fraction. Its first digit, in base `doors`, is the car's door; the player has door 0.

    The host never shows the car, so if the player missed it, it is behind one of the `others` still closed.
    The next digit is the one of those that the player switches to, counted from the car's.
    """
    base, stay, switch = np.uint64(doors), 0, 0
    for index in range(games.size):
        picked_car = games[index] <= _LARGEST_WORD // base
        switched_to_car = games[index] * base <= _LARGEST_WORD // np.uint64(others)
        stay += picked_car
        switch += switched_to_car & ~picked_car
    return stay, switch
