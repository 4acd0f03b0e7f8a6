"""The fixed limits on what a request may ask for. Each is checked before anything is allocated."""

from dataclasses import dataclass

from galton.engine.errors import Refusal
from galton.engine.results import Described


@dataclass(frozen=True)
class Limits(Described):
    bins: int = 10_000
    """Bins in a histogram."""
    bootstrap_resamples: int = 10_000_000
    """Resamples in one bootstrap."""
    candidates: int = 1_000
    """Degrees, curves, formulas or depths in a comparison."""
    classes: int = 1_000
    """Classes that a tree or forest tells apart."""
    convergence_trials: int = 100_000
    """Trials in a convergence study, over all its sizes."""
    count_in_one_draw: int = 1_000_000
    """Terms in one draw of a `count` input."""
    counted_observations: int = 10**12
    """The sum of the `counts` of a distribution fit."""
    curve_parameters: int = 100
    """Parameters of a nonlinear formula."""
    design_columns: int = 2_000
    """Columns of a design matrix, after categories and interactions are expanded."""
    dice_sides: int = 100
    """Sides of a Monopoly die."""
    doors: int = 10**9
    """Doors in a Monty Hall game."""
    draws: int = 10**12
    """Draws in one Monte Carlo run."""
    expression_depth: int = 100
    """Brackets open at once in an expression."""
    expression_length: int = 10_000
    """Characters in an expression or formula."""
    fold_fits: int = 100_000
    """Candidates times folds in a comparison."""
    folds: int = 10_000
    """Folds of a cross-validation."""
    groups: int = 1_000
    """Levels of a `by` or `strata` column."""
    inputs: int = 1_000
    """Inputs of a simulation, or dimensions of an integral."""
    levels_by_classes: int = 5_000_000
    """Levels of a tree's predictor, times the classes of its response."""
    mixture_components: int = 1_000
    """Components of a mixture, those of inner mixtures included."""
    mixture_depth: int = 4
    """Mixtures inside mixtures."""
    outputs: int = 200
    """Outputs of a simulation."""
    probabilities: int = 1_000
    """Quantiles asked for at once."""
    refit_draws: int = 2 * 10**9
    """Families x resamples x observations, for goodness-of-fit p-values."""
    refits: int = 500_000
    """Families x resamples, for goodness-of-fit p-values."""
    reply_cells: int = 50_000_000
    """Draws, samples or predictions in one reply."""
    roots: int = 200_000
    """Readings, or their roots, in one inversion."""
    resampled_observations: int = 1_000_000
    """Observations in a distribution fit that asks for `resamples`."""
    term_degree: int = 50
    """The degree of a polynomial, or the factors multiplied in one term of a formula."""
    table_columns: int = 20_000
    """Columns of a table or file."""
    trees: int = 10_000
    """Trees in a forest."""


LIMITS = Limits()


def require_at_most(count: float, limit: float, what: str, pointer: str = "#") -> None:
    """`what` is a plural noun phrase, such as "design columns for 'ticket'"."""
    if count > limit:
        raise Refusal(f"This takes {count:,.0f} {what}; the limit is {limit:,.0f}.", "limit", pointer)
