import numpy as np
from numpy.polynomial import Polynomial

from benchmarks.harness import Case, Post, arrow, upload

FOLDS = 10


def scored(n, fit_and_predict):
    """The sum of squares on all rows, and on held-out ones by refitting. `fit_and_predict` gives residuals."""
    fold_of, every = np.random.default_rng(1).permutation(n) % FOLDS, slice(None)
    held_out = sum(np.square(fit_and_predict(fold_of != fold, fold_of == fold)).sum() for fold in range(FOLDS))
    return np.square(fit_and_predict(every, every)).sum(), held_out


def polynomials(n, degrees):
    def sides():
        rng = np.random.default_rng(3)
        x = rng.uniform(0, 1, n)
        y = np.sin(4 * x) + rng.normal(0, 1 / 3, n)

        def peer(degree):
            return scored(n, lambda seen, new: y[new] - Polynomial.fit(x[seen], y[seen], degree)(x[new]))

        ours = Post("/regression/compare", {"data": {"x": x, "y": y}, "degrees": degrees, "seed": 1})
        return ours, lambda: list(map(peer, degrees))

    return Case(f"Compare {len(degrees)} degrees, {n:,} rows", "NumPy", sides)


def formulas():
    rng, n, widths = np.random.default_rng(4), 100_000, (2, 5, 10, 20)
    x = np.column_stack([np.ones(n), rng.normal(size=(n, max(widths)))])
    y = x[:, :8].sum(axis=1) + rng.normal(size=n)
    columns = {f"x{place}": x[:, place] for place in range(1, x.shape[1])}
    texts = ["y ~ " + " + ".join(list(columns)[:width]) for width in widths]

    def peer(design):
        return scored(n, lambda seen, new: y[new] - design[new] @ np.linalg.lstsq(design[seen], y[seen])[0])

    ours = upload("/regression/compare", arrow(columns | {"y": y}), formulas=texts, seed=1)
    return ours, lambda: [peer(x[:, : width + 1]) for width in widths]


def cases():
    yield polynomials(30, [1, 2, 4, 16])
    yield polynomials(200, [1, 2, 3, 4, 5])
    yield polynomials(20_000, list(range(1, 11)))
    yield Case("Compare 4 formulas, 100,000 x 20", "NumPy", formulas)
