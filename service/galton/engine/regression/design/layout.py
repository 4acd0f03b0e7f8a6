"""Which columns a list of terms expands to. This depends on no data but the number of each factor's levels."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import product

import numpy as np

from galton.engine.job import checkpoint
from galton.engine.limits import LIMITS
from galton.engine.regression.formula import Term

NUMERIC = -1

Part = tuple[int, int]
"""A factor, and the level that it must have or `NUMERIC`."""
Product = tuple[Part, ...]


def codings(terms: Sequence[Term], level_counts: Sequence[int]) -> Iterator[list[range]]:
    """For each term, the levels that each of its factors runs through. A number has 0 levels.

    As in R, a category leaves out its baseline when earlier terms already span the rest of its term.
    """
    spanned: dict[Term, list[set[int]]] = {}
    for term in terms:
        checkpoint()
        categories = {factor for factor in term if level_counts[factor]}
        earlier = spanned.setdefault(tuple(sorted(factor for factor in term if not level_counts[factor])), [])
        yield [
            range(any(categories - {factor} <= other for other in earlier), level_counts[factor])
            if factor in categories
            else range(NUMERIC, 0)
            for factor in term
        ]
        earlier.append(categories)


def column_counts(terms: Sequence[Term], level_counts: Sequence[int]) -> list[int]:
    return [math.prod(map(len, levels)) for levels in codings(terms, level_counts)]


def _check(terms: Sequence[Term], level_counts: Sequence[int]) -> None:
    """The terms of a posted Model may be anything."""
    if not 0 < len(terms) <= LIMITS.design_columns or len(level_counts) > LIMITS.design_columns:
        raise ValueError("its design has no terms, or too many")
    for term in terms:
        if len(term) > LIMITS.term_degree or not all(0 <= factor < len(level_counts) for factor in term):
            raise ValueError("a term of its design has an unknown factor, or too many factors")
        if any(term.count(factor) > 1 for factor in term if level_counts[factor]):
            raise ValueError("a term of its design has a power of a category")
    if not 0 < sum(column_counts(terms, level_counts)) <= LIMITS.design_columns:
        raise ValueError("its design has no columns, or too many")


class Layout:
    def __init__(self, terms: Sequence[Term], level_counts: Sequence[int]) -> None:
        _check(terms, level_counts)
        self._level_counts = level_counts
        self.columns: list[Product] = []
        self.term_of: list[int] = []
        for place, (term, levels) in enumerate(zip(terms, codings(terms, level_counts), strict=True)):
            # The first factor of an interaction varies fastest.
            expanded = [tuple(zip(term, chosen[::-1], strict=True)) for chosen in product(*levels[::-1])]
            self.columns += expanded
            self.term_of += [place] * len(expanded)
        self._place_of = {tuple(sorted(column)): place for place, column in enumerate(self.columns)}

        self.parts = np.array([part for column in self.columns for part in column], np.int64).reshape(-1, 2)
        self.starts = np.cumsum([0, *map(len, self.columns)])
        """Column `j` is the product of `parts[starts[j] : starts[j + 1]]`."""
        self.powers = np.zeros((len(self.columns), len(level_counts)), np.int8)
        for place, column in enumerate(self.columns):
            for factor, level in column:
                self.powers[place, factor] += level == NUMERIC

        shears = [None if count else self._shears_of(factor) for factor, count in enumerate(level_counts)]
        self.can_centre = [found is not None for found in shears]
        """Whether moving each factor's origin leaves the fit as it is."""
        self.shears = np.array([one for found in shears for one in found or ()], np.int64).reshape(-1, 5)
        """Rows of (target, source, factor, power, multiple): the binomial theorem, which undoes the centring."""
        self.precedence = self._precedence()
        """The columns in order, but with none before its own lower powers."""
        self.is_in_precedence = self.precedence == list(range(len(self.columns)))

    def _precedence(self) -> list[int]:
        latest = list(range(len(self.columns)))
        for target, source in self.shears[:, :2].tolist():
            latest[source] = max(latest[source], latest[target])
        return sorted(range(len(latest)), key=lambda place: (latest[place], self.powers[place].sum()))

    def _shears_of(self, factor: int) -> list[tuple[int, ...]] | None:
        shears: list[tuple[int, ...]] = []
        powers = self.powers[:, factor]
        checkpoint()
        for source in sorted(np.flatnonzero(powers).tolist(), key=lambda place: powers[place]):
            power, rest = int(powers[source]), [part for part in self.columns[source] if part[0] != factor]
            for lower in range(power):
                if (targets := self._in_columns((*rest, *[(factor, NUMERIC)] * lower))) is None:
                    return None
                multiple = math.comb(power, lower)
                shears += [(target, source, factor, power - lower, sign * multiple) for target, sign in targets.items()]
        return shears

    def _in_columns(self, wanted: Product) -> Counter[int] | None:
        """A product as a signed sum of columns, if it is one: a category's indicators add up to 1."""
        if (place := self._place_of.get(tuple(sorted(wanted)))) is not None:
            return Counter([place])
        for factor, level in wanted:
            if level == 0:
                rest = tuple(part for part in wanted if part[0] != factor)
                others = self._over_levels(rest, factor, 1)
                if others is not None and (whole := self._in_columns(rest)) is not None:
                    whole.subtract(others)
                    return whole
        sums = (self._over_levels(wanted, factor, 0) for factor, count in enumerate(self._level_counts) if count)
        return next(filter(None, sums), None)

    def _over_levels(self, rest: Product, factor: int, first: int) -> Counter[int] | None:
        places: Counter[int] = Counter()
        for level in range(first, self._level_counts[factor]):
            if (place := self._place_of.get(tuple(sorted((*rest, (factor, level)))))) is None:
                return None
            places[place] = 1
        return places


layout_of = lru_cache(maxsize=32)(Layout)
