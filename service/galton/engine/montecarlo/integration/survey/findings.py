"""The order of the searches, and the mixture made from what they find."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, permutations

import numpy as np

from galton.engine.limits import require_at_most
from galton.engine.montecarlo.integration.channels import Channel, Mixture, Product
from galton.engine.montecarlo.integration.density import Density
from galton.engine.montecarlo.integration.gentleness import surely_converges
from galton.engine.montecarlo.integration.integrand import PERIODIC, Integrand
from galton.engine.montecarlo.integration.survey.anchors import Axis
from galton.engine.montecarlo.integration.survey.lines import density_through, profile_along, require_finite_on_plane
from galton.engine.montecarlo.integration.survey.peaks import MOST_DIMENSIONS_IN_DETAIL, Climber, Peak
from galton.engine.montecarlo.integration.survey.shells import channel_around
from galton.engine.montecarlo.integration.survey.terms import terms_of
from galton.engine.montecarlo.integration.tuning import Pilot, mixture_of
from galton.engine.shapes import Floats, Matrix
from galton.engine.streams import Stream

_STARTS, _FAR_STARTS, _FAR_WIDTH, _LINES = 64, 8, 1e4, 8
_CHANNELS_OF_A_TERM, _MOST_PEAKS = 6, 250
_PILOT_DRAWS, _LEARNING_DRAWS = 2**11, 2**14
_SPLITS_BY_ROUND = (0, 0, 3, 3, 3)
_FAIR_EFFICIENCY, _GOOD_EFFICIENCY, _HIGH_EFFICIENCY = 0.5, 0.75, 0.9
_MOST_PLANES = 12

Middle = tuple[float, float]
"""A variable's centre and width."""


@dataclass(frozen=True)
class Survey:
    mixture: Mixture
    plain: Product
    """Uniform wherever the bounds are finite."""
    unseen: float = 0
    """The share of the absolute integral that lies where doubles do not resolve the integrand."""
    heaviest: float = 0
    """The greatest weight at peaks that were kept out of the mixture, to test it."""
    has_pole: bool = False


def survey(integrand: Integrand, seed: int) -> Survey:
    """Refuses an integral that diverges."""
    stream, dimensions = Stream(seed, "survey"), integrand.dimensions
    middles: Sequence[Middle] = [(0, 1)] * dimensions
    starts = _broad(integrand, middles).sample(stream, _STARTS)
    integrand.finite(starts)  # refuses a function outside its domain by name, before that looks like overflow
    if dimensions == 1:
        found = _along_lines(integrand, starts[:, :1], middles, [], stream)
        return replace(found, heaviest=_heaviest(found.mixture, _some_repeats(integrand, starts)))
    far_starts = _broad(integrand, [(0, _FAR_WIDTH)] * dimensions).sample(stream, _FAR_STARTS)
    peaks, witnesses = _peaks(integrand, np.append(starts, far_starts, axis=1))
    shells = [channel_around(integrand, peak, stream) for peak in peaks]
    radials = [radial for radial, _ in shells if radial]
    if peaks:
        middles = peaks[0].middles
    broad = _broad(integrand, middles)
    pilot = Pilot.of(mixture_of(integrand, [broad, *radials]), stream, _PILOT_DRAWS)
    mixture, efficiency = pilot.tuned()
    if efficiency > _HIGH_EFFICIENCY and not witnesses and surely_converges(integrand):
        return Survey(mixture, broad)
    bases = pilot.typical_points(stream, _LINES) if pilot.weights.size else starts[:, :_LINES]
    found = _along_lines(integrand, bases, middles, [*_products_around(integrand, peaks), *radials], stream)
    heaviest = _heaviest(found.mixture, np.array(witnesses).T)
    return replace(found, unseen=found.unseen + sum(share for _, share in shells), heaviest=heaviest)


def _along_lines(
    integrand: Integrand, bases: Matrix, middles: Sequence[Middle], local: Sequence[Channel], stream: Stream
) -> Survey:
    axes = [Axis(integrand, index) for index in range(integrand.dimensions)]
    profiles = [profile_along(axis, bases) for axis in axes]
    middles = [one.density.middle() if one.density else rough for one, rough in zip(profiles, middles, strict=True)]
    broad = _broad(integrand, middles)
    fitted = [profile.density or other for profile, other in zip(profiles, broad.densities, strict=True)]
    channels = [broad, Product(integrand, fitted), *local]
    if len(axes) == 1:  # the one line was the whole integrand
        mixture, efficiency = Mixture(integrand, channels[1:]), 1.0
    else:
        mixture, efficiency = Pilot.of(mixture_of(integrand, channels), stream, 2 * _PILOT_DRAWS).tuned()
    if efficiency < _GOOD_EFFICIENCY and 1 < len(axes) <= MOST_DIMENSIONS_IN_DETAIL:
        for outer, inner in islice(permutations(axes, 2), _MOST_PLANES):
            require_finite_on_plane(outer, inner, bases[:, 0], sum(map(abs, middles[outer.index])))
        mixture = _learned(mixture, channels, stream)
    where_endless = [one if endless else None for one, endless in zip(fitted, broad.densities, strict=True)]
    return Survey(
        mixture,
        Product(integrand, where_endless),
        unseen=sum(profile.unseen for profile in profiles),
        has_pole=any(profile.has_pole for profile in profiles),
    )


def _peaks(integrand: Integrand, starts: Matrix) -> tuple[list[Peak], list[Floats]]:
    """The peaks that get a channel, and the places of some others if a term has many, as on a curved ridge."""
    peaks, witnesses = list[Peak](), list[Floats]()
    for term in terms_of(integrand):
        found = Climber(integrand, term).peaks(starts)
        peaks += found[:_CHANNELS_OF_A_TERM]
        witnesses += [peak.centre for peak in found[_CHANNELS_OF_A_TERM:] if not peak.is_pole]
        require_at_most(len(peaks), _MOST_PEAKS, "peaks", "#/integrand")
    return peaks, witnesses


def _some_repeats(integrand: Integrand, starts: Matrix) -> Matrix:
    """A periodic integrand of one variable may have more peaks than are followed. These are some of them all."""
    if not integrand.operations & PERIODIC:
        return np.empty((1, 0))
    places = Axis(integrand, 0).dips(starts[:, 0], np.sort(starts[0]))
    return places[None, integrand.sizes([places]) > 0]


def _heaviest(mixture: Mixture, points: Matrix) -> float:
    return float(np.abs(mixture.weights(np.ascontiguousarray(points))).max()) if points.size else 0


def _products_around(integrand: Integrand, peaks: Sequence[Peak]) -> Iterator[Product]:
    """A peak that is a product of one factor for each variable is not round. A lone one is left to the lines."""
    axes = [Axis(integrand, index) for index in range(integrand.dimensions)]
    for peak in peaks if len(peaks) > 1 else ():
        if peak.is_upright and not peak.is_pole and all(densities := [density_through(axis, peak) for axis in axes]):
            yield Product(integrand, densities)


def _broad(integrand: Integrand, middles: Sequence[Middle]) -> Product:
    """Uniform between finite bounds, and otherwise with long tails."""
    axes = zip(integrand.low.tolist(), integrand.high.tolist(), middles, strict=True)
    tails = [None if math.isfinite(high - low) else Density.long_tailed(low, high, *at) for low, high, at in axes]
    return Product(integrand, tails)


def _learned(mixture: Mixture, channels: Sequence[Channel], stream: Stream) -> Mixture:
    """Add channels fitted to ever better pilots, for a shape that neither lines nor shells describe."""
    pilot = Pilot.of(mixture, stream, _LEARNING_DRAWS)
    for splits in _SPLITS_BY_ROUND:
        fitted = pilot.fitted_channels(splits)
        shares = np.append(np.full(len(channels), 1 + len(fitted)), np.full(len(fitted), 2 * len(channels)))
        pilot = Pilot.of(mixture_of(mixture.integrand, [*channels, *fitted], shares), stream, _LEARNING_DRAWS)
        mixture, efficiency = pilot.tuned()
        if efficiency > _FAIR_EFFICIENCY:
            break
    return mixture
