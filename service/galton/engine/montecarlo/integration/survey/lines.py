"""The integrand along one variable: whether it diverges, and how its mass is spread.

If it diverges along a line drawn at random, then by Fubini's theorem the whole integral does.
"""

from dataclasses import dataclass

import numpy as np

from galton.engine.errors import Refusal
from galton.engine.expressions import Program
from galton.engine.montecarlo.integration.density import Density, cell_masses
from galton.engine.montecarlo.integration.survey.anchors import Axis
from galton.engine.montecarlo.integration.survey.ladders import (
    blended,
    divergence,
    grows,
    mass_beyond,
    refined,
    steady,
    unseen_share,
)
from galton.engine.montecarlo.integration.survey.peaks import Peak
from galton.engine.shapes import Floats, Ints, Matrix

_MOST_BLURRED, _TAIL_SHARE = 0.1, 0.1
_LITTLE, _NEGLIGIBLE = 1e-6, 1e-13
_DECADES_ACROSS, _RUNGS_ACROSS = 40, 13


@dataclass(frozen=True)
class Profile:
    density: Density | None
    """Follows the integrand's mass, if the lines met any."""
    unseen: float
    """The share of the mass that lies where doubles do not resolve the integrand."""
    has_pole: bool


def profile_along(axis: Axis, bases: Matrix) -> Profile:
    """Lines go through each of the `bases`. The first is searched for poles and peaks."""

    def sizes_at(x: Floats) -> Matrix:
        return axis.integrand.sizes(axis.through(bases[:, :, None], x[None]))

    anchors = axis.anchors(bases[:, 0])
    knots = axis.knots(anchors)
    knots, sizes = refined(knots, sizes_at(knots), sizes_at)
    heights, blurred = _bridged(sizes, axis), np.isnan(sizes[0])
    if cell_masses(knots, heights[0] * blurred).sum() > _LITTLE * cell_masses(knots, heights[0]).sum():
        heights = np.fmin(heights, axis.integrand.ceilings(axis.through(bases[:, :, None], knots[None])))
    masses = cell_masses(knots, heights[0])
    seen, unseen, has_pole = masses.sum(), 0.0, False
    for foot, rungs, end in axis.approaches(anchors):
        places = np.searchsorted(knots, rungs)
        if np.isinf(end) and places.size:
            places = _to_the_edge(places, sizes[0], int(np.sign(end)))
            if 0 < sizes[0, places[-1]] * abs(knots[places[-1]] - foot) < _NEGLIGIBLE * seen:
                continue
        on_rungs, distances = sizes[0, places], np.abs(knots[places] - foot)
        unseen += unseen_share(mass_beyond(distances, on_rungs), seen, f"as {axis.name} goes to {end:g}")
        has_pole |= end == foot and grows(on_rungs[steady(on_rungs)])
    lost = masses * (blurred[:-1] & blurred[1:])
    if blurred.all() or not lost.sum() <= _MOST_BLURRED * seen < np.inf:
        detail = f"The integrand overflows, or is lost in rounding error, near {axis.name} = {knots[lost.argmax()]:g}."
        raise Refusal(f"{detail} Rescale it, or write it another way.", "not_finite", "#/integrand")
    if has_pole:  # draws must follow it to the last digit, or the few that land there outweigh the rest
        blurred_sizes = np.abs(axis.integrand(axis.through(bases[:, :, None], knots[None])))
        heights = np.where((blurred_sizes < np.inf) & (heights > 0), blurred_sizes, heights)
    mixed = blended(knots, heights)
    density = Density.covering(knots, mixed, _TAIL_SHARE / len(bases)) if mixed.any() else None
    return Profile(density, max(unseen, lost.sum() / seen if seen else 0), has_pole)


def density_through(axis: Axis, peak: Peak) -> Density | None:
    """Follows the peak's own term along a line through its centre."""
    program = Program(axis.integrand.tape, [peak.term.value])

    def sizes_at(x: Floats) -> Matrix:
        return np.nan_to_num(np.abs(axis.integrand.evaluate(program, axis.through(peak.centre, x))), posinf=0)

    knots = axis.knots(np.union1d(axis.landmarks, peak.centre[axis.index]))
    knots, sizes = refined(knots, sizes_at(knots), sizes_at)
    heights = blended(knots, sizes)
    return Density.covering(knots, heights, _TAIL_SHARE / peak.centre.size) if heights.any() else None


def require_finite_on_plane(outer: Axis, inner: Axis, base: Floats, scale: float) -> None:
    """Every line across a plane may have a finite integral, and yet those add up to none, as for `exp(-x*y)`."""
    knots = inner.knots(inner.landmarks)
    for foot, rungs, end in outer.approaches(outer.landmarks):
        distances = np.abs(rungs - foot)
        rungs = rungs[np.abs(np.log10(distances / scale)) < _DECADES_ACROSS][-_RUNGS_ACROSS:]
        if (end == 0 or np.isinf(end)) and rungs.size:
            sizes = outer.integrand.sizes(inner.through(outer.through(base, rungs[:, None]), knots))
            integrals = cell_masses(knots, np.fmax(sizes, 0)).sum(axis=1)
            if mass_beyond(np.abs(rungs - foot), integrals) == np.inf:
                raise divergence(f"as {outer.name} goes to {end:g}")


def _to_the_edge(rungs: Ints, sizes: Floats, direction: int) -> Ints:
    """The rungs' places, ending on the last knot that is resolved. A quick fall may show only between rungs."""
    edge = np.arange(sizes.size)[::direction][steady(sizes[::direction])][-1:]
    return np.append(rungs[(edge - rungs) * direction > 0], edge) if edge.size else rungs


def _bridged(sizes: Matrix, axis: Axis) -> Matrix:
    """Blurred sizes go geometrically from one neighbour to the other. Towards infinity they count as 0."""
    ends = [-np.inf if np.isinf(end) else None for end in (axis.low, axis.high)]
    heights, places = sizes.copy(), np.arange(sizes.shape[1])
    for line in heights:
        if (sharp := line >= 0).any() and not sharp.all():
            line[~sharp] = np.exp(np.interp(places[~sharp], places[sharp], np.log(line[sharp]), *ends))
    return np.fmax(heights, 0)
