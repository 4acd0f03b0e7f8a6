"""What is known of each output before any draw, and so how far its draws can be trusted."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from galton.engine.distributions.distribution import Distribution, Member
from galton.engine.expressions import Tape
from galton.engine.montecarlo.enclosures import JUMPING
from galton.engine.montecarlo.moments import Moments
from galton.engine.montecarlo.ranking.ranking import Ranking
from galton.engine.montecarlo.simulation import forms
from galton.engine.montecarlo.simulation.extremes import Reach
from galton.engine.montecarlo.simulation.variables import Evenly, Fixed, Variable, upstream
from galton.engine.montecarlo.tails import Suspicion, Tails, weigh_tails

_RARE = 0.01
_FEWEST_EVENTS = 3
"""Where this many are expected, one run in twenty has none."""


@dataclass(frozen=True)
class Output:
    name: str
    step: int
    inputs: list[str]
    """Those that it uses."""
    is_truth: bool
    has_grid: bool
    may_jump: bool
    suspicion: Suspicion
    inherited: Tails
    """The heavy tails that it is known to have from its inputs."""
    rare_events: Mapping[str, float]
    """By input that it comes from, the chance of one."""
    reach: Reach

    def likely_missed(self, n: int, expected: float = _FEWEST_EVENTS) -> list[str]:
        """The inputs whose rare event may well be in none of `n` draws."""
        return [name for name, chance in self.rare_events.items() if n * chance < expected]

    def tails(self, moments: Moments, ranked: Callable[[], Ranking]) -> Tails:
        lower, upper, sd_is_erratic = weigh_tails(moments, self.suspicion, ranked)
        if lower or upper:  # draws that come halfway to a proven bound have seen the whole tail
            least, greatest = self.reach.of(self.step)
            lower = lower and not moments.low <= moments.average / 2 + least / 2
            upper = upper and not moments.high >= moments.average / 2 + greatest / 2
        return Tails(lower or self.inherited.lower_is_heavy, upper or self.inherited.upper_is_heavy, sd_is_erratic)


def describe_outputs(
    tape: Tape, steps: Mapping[str, int], variables: Sequence[Variable], reach: Reach, tails: Sequence[Sequence[Tails]]
) -> list[Output]:
    """`tails` has those of every output, for each input that has a heavy one."""
    owners = [(name, one) for one in variables for name in one.names]
    binary = {name for name, one in owners if one.is_binary(name)}
    jumping = {name for name, one in owners if one.may_jump(name)}
    chances = {name: _rarest_event(law) for one in variables for name, law in one.distributions.items()}
    truths = forms.truths(tape, binary)
    suspicions = forms.suspicions(tape, {name: one.suspicion(name) for name, one in owners})
    gates = forms.gates(tape, {one.name: one.distribution for one in variables if isinstance(one, Fixed)}, binary)
    has_grid, outputs = any(isinstance(one, Evenly) for one in variables), []
    for index, (name, step) in enumerate(steps.items()):
        needed = tape.needed_for(step)
        inputs = sorted(str(tape.steps[one].input) for one in needed if tape.steps[one].operation == "input")
        sources = {*inputs, *(need for one in upstream(variables, inputs) for need in one.needs)}
        events = {source: chances.get(source, 1) for source in sorted(sources)}
        for together in filter(None, map(gates.__getitem__, needed)):
            if chance := math.prod(together.values()):
                events |= {source: min(events[source], chance) for source in together}
        output = Output(
            name=name,
            step=step,
            inputs=inputs,
            is_truth=step in truths,
            has_grid=has_grid,
            may_jump=bool(sources & jumping) or any(tape.steps[one].operation in JUMPING for one in needed),
            suspicion=suspicions[step],
            inherited=Tails(*map(any, zip(*(own[index] for own in tails), strict=True))),
            rare_events={source: chance for source, chance in events.items() if chance < _RARE},
            reach=reach,
        )
        outputs.append(output)
    return outputs


def _rarest_event(law: Distribution) -> float:
    """About the chance of a mixture's least likely part, or of the values that give a discrete input its variance."""
    spec = law.spec()
    if spec.weights is None:
        return (law.sd * law.sd or 1) if law.discrete and isinstance(law, Member) else 1
    shares = spec.weights / spec.weights.sum()
    if spec.values is None:
        return float(shares[shares > 0].min())
    scores = ((spec.values - shares @ spec.values) / law.sd) ** 2
    farthest = np.argsort(-scores)
    half_the_variance = np.cumsum((shares * scores)[farthest]).searchsorted(0.5)
    return float(shares[farthest[: half_the_variance + 1]].sum()) if law.sd else 1
