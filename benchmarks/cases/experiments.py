import random
from functools import partial

import numpy as np

from benchmarks.harness import Case, Post

GENERATOR = np.random.default_rng(1)


def pi(n):
    x, y = GENERATOR.random((2, n))
    return 4 * np.count_nonzero(x * x + y * y < 1) / n


def monty_hall(n):
    car, pick, coin = GENERATOR.integers(3, size=n), GENERATOR.integers(3, size=n), GENERATOR.integers(1, 3, size=n)
    opened = np.where(car == pick, (pick + coin) % 3, 3 - car - pick)
    return np.mean(pick == car), np.mean(3 - pick - opened == car)


def monopoly(n):
    visits, square, doubles, uniform = [0] * 40, 0, 0, random.random
    for _ in range(n):
        first, second = int(6 * uniform()), int(6 * uniform())
        doubles = doubles + 1 if first == second else 0
        square = 30 if doubles == 3 else (square + first + second + 2) % 40
        if square in (7, 22, 36) and (card := int(16 * uniform())) < 10:
            railway, utility = {7: (15, 12), 22: (25, 28), 36: (5, 12)}[square]
            square = (0, 30, 11, 24, 39, 5, railway, railway, utility, square - 3)[card]
        if square in (2, 17, 33) and (card := int(16 * uniform())) < 2:
            square = (0, 30)[card]
        if square == 30:
            square, doubles = 10, 0
        visits[square] += 1
    return visits


def sides(route, peer, n):
    return Post(f"/montecarlo/{route}", {"n": n, "seed": 1}), partial(peer, n)


def cases():
    for name, route, peer, peer_name, large in [
        ("Pi, {:,} darts", "pi", pi, "NumPy", 10**7),
        ("Monty Hall, {:,} games", "monty-hall", monty_hall, "NumPy", 10**7),
        ("Monopoly, {:,} rolls", "monopoly", monopoly, "Python", 10**6),
    ]:
        yield Case(name.format(10**5), peer_name, partial(sides, route, peer, 10**5))
        yield Case(name.format(large), peer_name, partial(sides, route, peer, large), target=10)
