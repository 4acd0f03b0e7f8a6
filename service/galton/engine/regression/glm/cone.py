"""The search for a direction whose product with each row has a given sign or is 0, and is not 0 for all of them."""

import numpy as np

from galton.engine.job import checkpoint, on_first_use
from galton.engine.regression.design.matrix import block_rows
from galton.engine.regression.least_squares import joined, triangle_of
from galton.engine.run import run, slices
from galton.engine.shapes import Floats, Mask, Matrix

_MOST_ROUNDS = 200
_GAIN_OVER_TIE = 1e3
_STILL = 1e-4


class Cone:
    """`columns` has a variable in each row. `sides` are the signs wanted, and 0 where the product must be 0.

    A margin is the cosine between a row and a direction. One within `tie` of 0 is 0 but for rounding.
    """

    def __init__(self, columns: Matrix, sides: Floats, tie: float) -> None:
        self._columns, self._sides, self._tie = columns, sides, tie
        lengths = np.sqrt(np.einsum("ij,ij->j", columns, columns))
        self._scales = np.where(sides == 0, 1, sides) / np.where(lengths > 0, lengths, 1)

    def direction(self, hint: Floats | None = None) -> Floats | None:
        """A unit direction, if there is one. A good hint saves the search.

        The sum of the signed rows makes an acute angle with every such direction, and so does each projection of it
        onto the cone that some of the rows allow. So a search from there that ends in nothing proves there is none.
        """
        if hint is not None and (found := self._search(self._tidied(hint), most_rounds=3)) is not None:
            return found
        return self._search(self._columns @ (self._scales * np.abs(self._sides)), _MOST_ROUNDS)

    def moved_by(self, direction: Floats) -> Mask:
        return self._margins(direction) > _GAIN_OVER_TIE * self._tie

    def _margins(self, direction: Floats) -> Floats:
        return direction @ self._columns * self._scales

    def _search(self, direction: Floats, most_rounds: int) -> Floats | None:
        """Project for ever more of the rows that are violated, by non-negative least squares."""
        walls, slack, batch = np.empty((direction.size, 0)), 0.0, 2 * direction.size + 20
        for _ in range(most_rounds):
            checkpoint()
            if not (length := np.linalg.norm(direction)) > slack:
                return None
            margins = self._margins(direction := direction / length)
            violations = np.where(self._sides == 0, np.abs(margins), -margins)
            if not (violated := np.flatnonzero(violations > self._tie)).size:
                return direction if self.moved_by(direction).any() else None
            if violated.size > batch:
                violated = violated[np.argpartition(-violations[violated], batch)[:batch]]
            walls = np.hstack([walls, self._columns[:, violated] * (self._scales * -np.sign(margins))[violated]])
            # One more coordinate lets every wall give way by half a tie, so that rounding cannot close the cone.
            # If the cone is closed, that give is all that is left of the direction.
            giving = np.vstack([walls, np.full(walls.shape[1], self._tie / 2)])
            weights, _ = on_first_use("scipy.optimize").nnls(
                giving, np.append(-direction, -1), maxiter=50 * walls.shape[1]
            )
            direction, slack = direction + walls @ weights, self._tie * weights.sum()
        return None

    def _tidied(self, hint: Floats) -> Floats:
        """The nearest direction that leaves exactly still the rows which the hint hardly moves."""

        def of_block(part: slice) -> Matrix:
            return triangle_of((self._columns[:, still[part]] * self._scales[still[part]]).T)

        margins = self._margins(hint) * np.abs(self._sides)
        if not (still := np.flatnonzero(margins <= _STILL * margins.max())).size:
            return hint
        triangle = joined(run(of_block, slices(still.size, 2 * block_rows(hint.size))))
        _, sizes, directions = np.linalg.svd(triangle)
        free = directions[np.count_nonzero(sizes > self._tie * sizes[0]) :]
        return free @ hint @ free if len(free) else hint
