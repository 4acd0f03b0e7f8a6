"""How often the 95% intervals of /pi, /monty-hall and /monopoly hold the exact answer.

python -m benchmarks.coverage.experiments [TRIALS]
"""

import math
import sys

from benchmarks.coverage.simulate import covers, percent, table
from galton.engine.job import Job
from galton.engine.montecarlo.driver import Goal
from galton.engine.montecarlo.experiments.monopoly import play_monopoly
from galton.engine.montecarlo.experiments.monty_hall import play_monty_hall
from galton.engine.montecarlo.experiments.pi import estimate_pi

SIZES = (100, 10_000, 100_000)


def squares(sides, goal):
    return [covers(square, square.exact) for square in play_monopoly(sides, goal).squares if square.exact > 0]


# Whether the intervals of a run held, and how many trials a run is worth.
EXPERIMENTS = {
    "Pi": (lambda goal: covers(estimate_pi(goal).pi, math.pi), 1),
    "Monty Hall, switching": (lambda goal: covers(play_monty_hall(3, 1, goal).switch, 2 / 3), 1),
    "Monty Hall, staying, 1,000 doors": (lambda goal: covers(play_monty_hall(1000, 998, goal).stay, 1e-3), 1),
    "Monopoly, every square": (lambda goal: squares(6, goal), 10),
    "Monopoly, two-sided dice": (lambda goal: squares(2, goal), 10),
}


def rows(trials):
    for name, (held, worth) in EXPERIMENTS.items():
        yield name, *(percent([held(Goal(n, seed)) for seed in range(trials // worth)]) for n in SIZES)


if __name__ == "__main__":
    Job().perform(table, ["Experiment", *(f"n = {n:,}" for n in SIZES)], rows(int((sys.argv[1:] or [4000])[0])))
