"""What is known of each output before any draw, and so how far its draws can be trusted."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from galton.engine.expressions import Program
from galton.engine.montecarlo.enclosures import JUMPING
from galton.engine.montecarlo.moments import Moments
from galton.engine.montecarlo.ranking.ranking import Ranking
from galton.engine.montecarlo.simulation import forms
from galton.engine.montecarlo.simulation.extremes import Reach, inherited_tails
from galton.engine.montecarlo.simulation.spreads import Spreads
from galton.engine.montecarlo.simulation.variables import RARE, Block, Evenly, Fixed, Variable, upstream
from galton.engine.montecarlo.tails import LIGHT_KURTOSIS, Suspicion, Tails, weigh_tails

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
    spreads: Spreads
    reach: Reach

    def likely_missed(self, n: int, expected: float = _FEWEST_EVENTS) -> list[str]:
        """The inputs whose rare event may well be in none of `n` draws."""
        return [name for name, chance in self.rare_events.items() if n * chance < expected]

    def underdrawn(self, moments: Moments) -> list[str]:
        """The same, or all inputs if their rare values hold the variance and these draws have too few of those."""
        if missed := self.likely_missed(moments.n):
            return missed
        may_hide_much = self.may_jump or moments.shape[1] > LIGHT_KURTOSIS
        return self.inputs if may_hide_much and self._rarity > max(moments.n / _FEWEST_EVENTS, 1 / RARE) else []

    @property
    def _rarity(self) -> float:
        return self.spreads.by_step[self.step].rarity

    def tails(self, moments: Moments, ranked: Callable[[], Ranking]) -> Tails:
        lower, upper, sd_is_erratic = weigh_tails(moments, self.suspicion, ranked)
        if (lower or upper) and moments.n >= _FEWEST_EVENTS * self._rarity:  # it has a variance, and enough draws
            lower = upper = False
        if lower or upper:  # draws that come halfway to a proven bound have seen the whole tail
            least, greatest = self.reach.of(self.step)
            lower = lower and not moments.low <= moments.average / 2 + least / 2
            upper = upper and not moments.high >= moments.average / 2 + greatest / 2
        return Tails(lower or self.inherited.lower_is_heavy, upper or self.inherited.upper_is_heavy, sd_is_erratic)


def describe_outputs(
    steps: Mapping[str, int],
    variables: Sequence[Variable],
    reach: Reach,
    program: Program,
    typical: Callable[[], Block],
) -> list[Output]:
    """`program` computes the `steps`. `typical` gives a few draws of the inputs that it needs."""
    tape, owner = reach.tape, {name: one for one in variables for name in one.names}
    binary = {name for name, one in owner.items() if one.is_binary(name)}
    truths = forms.truths(tape, binary)
    suspicions = forms.suspicions(tape, {name: one.suspicion(name) for name, one in owner.items()})
    gates = forms.gates(tape, {one.name: one.distribution for one in variables if isinstance(one, Fixed)}, binary)
    used = [name for one in upstream(variables, map(str, program.inputs)) for name in one.names]
    chances = {name: owner[name].rarest_event(name, typical) for name in used}
    jumping = {name for name in used if owner[name].may_jump(name)}
    has_grid, spreads = any(isinstance(one, Evenly) for one in variables), Spreads(tape, owner)
    outputs = []
    for (name, step), inherited in zip(steps.items(), inherited_tails(program, owner, typical), strict=False):
        needed = tape.needed_for(step)
        inputs = sorted(str(tape.steps[one].input) for one in needed if tape.steps[one].operation == "input")
        sources = {*inputs, *(need for one in upstream(variables, inputs) for need in one.needs)}
        output = Output(
            name=name,
            step=step,
            inputs=inputs,
            is_truth=step in truths,
            has_grid=has_grid,
            may_jump=bool(sources & jumping) or any(tape.steps[one].operation in JUMPING for one in needed),
            suspicion=suspicions[step],
            inherited=inherited,
            rare_events=_rare({source: chances[source] for source in sources}, [gates[one] for one in needed]),
            spreads=spreads,
            reach=reach,
        )
        outputs.append(output)
    return outputs


def _rare(chances: dict[str, float], gates: Sequence[forms.Gates]) -> dict[str, float]:
    """By input, the chance of a rare event of its own, or of one that it is part of."""
    for events in filter(None, gates):
        if together := math.prod(events.values()):
            chances |= {name: min(chances[name], together) for name in events}
    return {name: chance for name, chance in sorted(chances.items()) if chance < RARE}
