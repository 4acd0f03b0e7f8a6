import math

import numpy as np
import pytest

from galton.engine.montecarlo.driver import Goal, Precision
from galton.engine.montecarlo.experiments import board
from galton.engine.montecarlo.experiments.monopoly import UNCOUNTED_ROLLS, play_monopoly
from galton.engine.montecarlo.experiments.monty_hall import play_monty_hall
from galton.engine.montecarlo.experiments.pi import estimate_pi
from tests.support import close


def test_pi_counts_the_darts_that_it_shows():
    result = estimate_pi(Goal(5000, 1))
    x, y = result.first_darts(5000)
    assert result.pi.estimate == close(4 * np.mean(x * x + y * y < 1))
    assert result.pi.std_error == close(math.sqrt(math.pi * (4 - math.pi) / 5000), 0.03)


def test_pi_runs_to_a_precision():
    result = estimate_pi(Goal(10**12, 1, precision=Precision(absolute=0.002)))
    assert result.stopped == "precision"
    assert result.n == pytest.approx(math.pi * (4 - math.pi) * (1.96 / 0.002) ** 2, rel=0.15)


@pytest.mark.parametrize(
    ("doors", "opened", "switch"),
    [(3, 1, 2 / 3), (2, 0, 1 / 2), (4, 0, 1 / 4), (10, 3, 0.15), (1024, 511, 1023 / 2**19)],
)
def test_monty_hall(doors, opened, switch):
    result = play_monty_hall(doors, opened, Goal(10**6, 1, 0.9999))
    assert (result.exact.stay, result.exact.switch) == close((1 / doors, switch))
    assert result.stay.conf_low < 1 / doors < result.stay.conf_high
    assert result.switch.conf_low < switch < result.switch.conf_high


def play_by_the_rules(sides, rolls):
    """Written apart from the tables that Galton builds."""
    visits, square, doubles = np.zeros(40), 0, 0
    for first, second, chance, chest in (
        np.random.default_rng(1).integers([sides, sides, 16, 16], size=(rolls, 4)).tolist()
    ):
        doubles = doubles + 1 if first == second else 0
        square = 30 if doubles == 3 else (square + first + second + 2) % 40
        if square in (7, 22, 36) and chance < 10:
            railway, utility = {7: (15, 12), 22: (25, 28), 36: (5, 12)}[square]
            square = (0, 30, 11, 24, 39, 5, railway, railway, utility, square - 3)[chance]
        if square in (2, 17, 33) and chest < 2:
            square = (0, 30)[chest]
        if square == 30:
            square, doubles = 10, 0
        visits[square] += 1
    return visits / rolls


@pytest.mark.parametrize("sides", [2, 6, 100])
def test_monopoly_follows_the_rules(sides):
    squares = play_monopoly(sides, Goal(10**6 + 1, 1)).squares
    assert [one.exact for one in squares] == pytest.approx(play_by_the_rules(sides, 200_000), abs=2e-3)
    assert all(abs(one.estimate - one.exact) <= 4.5 * one.std_error for one in squares)
    assert sum(one.estimate for one in squares) == close(1)


def test_monopoly_errors_allow_for_dependence():
    """With small dice a token passes each square about once a lap, so counts vary less than a binomial's."""
    runs = [play_monopoly(2, Goal(20_000, seed)).squares for seed in range(200)]
    spread = np.std([[one.estimate for one in squares] for squares in runs], axis=0)
    reported = np.mean([[one.std_error for one in squares] for squares in runs], axis=0)
    assert reported == pytest.approx(spread, rel=0.2)


@pytest.mark.parametrize("sides", [2, 3, 6])
def test_a_token_forgets_its_start(sides):
    chances = np.eye(120)[board.GO]
    for moves in [board.after_dice(sides), board.after_cards()] * UNCOUNTED_ROLLS:
        chances = np.bincount(moves.ravel(), chances.repeat(moves.shape[1]) / moves.shape[1], 120)
    assert chances.reshape(3, 40).sum(axis=0) == pytest.approx(board.long_run_shares(sides), abs=1e-9)
