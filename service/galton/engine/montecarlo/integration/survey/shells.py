"""The integrand on shells around a peak: whether it diverges there or far away, and how its mass is spread."""

import numpy as np

from galton.engine.expressions import Program
from galton.engine.montecarlo.integration.channels import Radial, directions
from galton.engine.montecarlo.integration.density import Density, cell_masses
from galton.engine.montecarlo.integration.integrand import Integrand
from galton.engine.montecarlo.integration.survey.ladders import LADDER, blended, mass_beyond, refined, unseen_share
from galton.engine.montecarlo.integration.survey.peaks import Peak
from galton.engine.shapes import Floats, Matrix
from galton.engine.streams import Stream

_RAYS = 16
_SHARES = np.array([0.05, 0.95])
"""Of the whole integrand and of the peak's own term, in the channel's density."""
_TAIL_SHARE = 0.02
_DECADES = 250  # of a shell's volume, either way from 1


def channel_around(integrand: Integrand, peak: Peak, stream: Stream) -> tuple[Radial | None, float]:
    """A channel that follows the shells' mass, if they have any, and the share of it that lies beyond their reach."""
    dimensions, centre = integrand.dimensions, peak.centre
    inward = peak.is_upright * ((centre == integrand.low) * 1.0 - (centre == integrand.high))
    rays = peak.frame @ directions([stream.uniforms(_RAYS) for _ in centre], inward)
    program = Program(integrand.tape, [integrand.value, peak.term.value])

    def sizes_at(distances: Floats) -> Matrix:
        """The mean sizes of the integrand and of the term, on shells that are mostly resolved."""
        points = centre[:, None, None] + rays[:, :, None] * distances
        inside, (whole, own) = integrand.contains(points), np.abs(integrand.evaluate(program, points))
        if peak.is_pole or not integrand.is_bounded:
            whole = integrand.sizes(points)
        count = (sharp := inside & (whole >= 0)).sum(axis=0)
        sizes = np.array([whole, own]) / np.maximum(count, 1)
        return np.where(2 * count >= inside.sum(axis=0), np.sum(sizes, axis=1, where=sharp), np.nan)

    farthest = np.abs(np.linalg.inv(peak.frame)).sum() * np.max(integrand.high - integrand.low)
    rungs = LADDER[(np.abs(np.log10(LADDER)) < _DECADES / dimensions) & (4 * farthest > LADDER)]
    rungs = rungs[rungs > (0 if peak.is_pole else 1e-9)]
    sizes = sizes_at(rungs)
    knots, shells = refined(rungs, sizes * rungs ** (dimensions - 1), lambda r: sizes_at(r) * r ** (dimensions - 1))
    shells = np.fmax(shells, 0)
    seen, unseen = cell_masses(knots, shells[0]).sum(), 0.0
    if peak.is_pole:
        within_last_rung = mass_beyond(rungs[::-1], sizes[0, ::-1], dimensions)
        unseen += unseen_share(within_last_rung, seen, f"at {integrand.place(centre)}")
    if not integrand.is_bounded:
        unseen += unseen_share(mass_beyond(rungs, sizes[0], dimensions), seen, "far from the origin")
    if not (heights := blended(knots, shells, _SHARES)).any():
        return None, unseen
    return Radial(centre, peak.frame, inward, Density.covering(knots, heights, _TAIL_SHARE)), unseen
