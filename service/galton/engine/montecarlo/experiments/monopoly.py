"""Where Monopoly tokens land.

One roll depends on the last, so errors come from the spread between independent tokens, not between rolls.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from galton.engine.estimate import Estimate, proportion
from galton.engine.kernels import In, In2, Out, Out2, kernel
from galton.engine.montecarlo.driver import Goal, Stopped, accumulate
from galton.engine.montecarlo.experiments import board
from galton.engine.montecarlo.margins import replicated_proportion
from galton.engine.results import Columns, Result, columns_of
from galton.engine.shapes import Ints
from galton.engine.streams import Stream

_TOKENS = 128
UNCOUNTED_ROLLS = 128
"""Each token first rolls this often, which leaves under 1e-9 of any trace that it started at GO."""


@dataclass(frozen=True, kw_only=True)
class Square(Estimate):
    """The share of rolls that ended on a square."""

    index: int
    """Its place on the board, from 0 at GO."""
    name: str
    """Its name on the American board."""
    exact: float
    """Its long-run share, from the Markov chain."""


@dataclass(frozen=True, kw_only=True)
class Monopoly(Result):
    squares: list[Square]
    """The 40 squares, in order."""
    top: str
    """The three squares that most rolls ended on, as two digits each."""
    n: int
    """Rolls counted."""
    seed: int
    """The seed that repeats this result."""
    stopped: Stopped
    """What ended the run."""

    def main_table(self) -> Columns:
        return columns_of(self.squares, "index", "name")


def play_monopoly(dice_sides: int, goal: Goal) -> Monopoly:
    exact = board.long_run_shares(dice_sides)

    def reachable(visits: Ints) -> list[Estimate]:
        shares = _shares(visits, goal.confidence)
        return [shares[index] for index in np.argsort(-exact) if exact[index] > 0]

    outcome = accumulate(partial(_play, dice_sides, goal.seed), goal, reachable)
    squares = [
        Square(**vars(share), index=index, name=board.NAMES[index], exact=float(exact[index]))
        for index, share in enumerate(_shares(outcome.summary, goal.confidence))
    ]
    top = "".join(f"{square.index:02}" for square in sorted(squares, key=lambda square: -square.estimate)[:3])
    return Monopoly(squares=squares, top=top, n=outcome.n, seed=goal.seed, stopped=outcome.stopped)


def _shares(visits: Ints, confidence: float) -> list[Estimate]:
    rolls = visits.sum(axis=1, keepdims=True)
    n = int(rolls.sum())
    shares = visits.sum(axis=0) / n
    errors = np.sqrt(np.sum(((visits - rolls * shares) / n) ** 2, axis=0) * _TOKENS / (_TOKENS - 1))
    return [
        replicated_proportion(share, error, confidence, _TOKENS - 1) if error else proportion(share * n, n, confidence)
        for share, error in zip(shares.tolist(), errors.tolist(), strict=True)
    ]


def _play(dice_sides: int, seed: int, draws: range) -> Ints:
    """Each token's visits to each square."""
    stream, states = Stream(seed, "monopoly", draws.start), np.full(_TOKENS, board.GO, np.uint8)
    after_dice, after_cards = board.after_dice(dice_sides), board.after_cards()
    visits = np.zeros((_TOKENS, len(after_cards)), np.int64)
    for rolls in (UNCOUNTED_ROLLS * _TOKENS, len(draws)):
        visits[:] = 0
        _roll(stream.bits(rolls), after_dice, after_cards, states, visits)
    return visits.reshape(_TOKENS, -1, board.SQUARES).sum(axis=1)


@kernel
def _roll(
    rolls: In[np.uint64],
    after_dice: In2[np.uint8],
    after_cards: In2[np.uint8],
    states: Out[np.uint8],
    visits: Out2[np.int64],
) -> None:
    """The tokens take turns. A word's high 48 bits throw the dice, and its low 8 draw the two cards."""
    for index in range(rolls.size):
        token, word = index % _TOKENS, rolls[index]
        dice = (word >> np.uint64(16)) * np.uint64(after_dice.shape[1]) >> np.uint64(48)
        states[token] = after_cards[after_dice[states[token], dice], np.uint8(word)]
        visits[token, states[token]] += 1
