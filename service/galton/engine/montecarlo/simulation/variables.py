"""The kinds of input, ready to be drawn."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from galton.engine.distributions.distribution import Distribution, Member
from galton.engine.distributions.families import FAMILIES
from galton.engine.distributions.resolve import resolve
from galton.engine.distributions.sampling import sampler
from galton.engine.distributions.spec import DistributionSpec
from galton.engine.distributions.stating import checked
from galton.engine.distributions.varying import draw_varying, expressions_in
from galton.engine.errors import Refusal, quoted, within
from galton.engine.expressions import Program
from galton.engine.job import checkpoint
from galton.engine.kernels import In, Out, kernel
from galton.engine.limits import LIMITS
from galton.engine.model import Drawable
from galton.engine.montecarlo.simulation.chance import Chance, Coordinate
from galton.engine.montecarlo.simulation.formulas import Formulas
from galton.engine.montecarlo.simulation.specs import CountInput, GridInput, ModelInput
from galton.engine.montecarlo.tails import Suspicion
from galton.engine.shapes import Floats, Ints

RARE = 0.01
"""An event with a smaller chance may be missing from a run that looks sound."""
_TERMS_AT_ONCE = 2**15
_LIKELY_TERMS = 16


class Block(dict[str, Floats]):
    """The inputs in some consecutive draws of a run of `n`. Those `on_demand` are drawn when looked up, once."""

    def __init__(self, chance: Chance, draws: range, n: int, on_demand: Mapping[str, Variable]) -> None:
        self.chance, self.draws, self.size, self.n, self._on_demand = chance, draws, len(draws), n, on_demand

    def __missing__(self, name: str) -> Floats:
        return self._on_demand[name].draw(self)[0]

    def spread(self, value: Floats | float) -> Floats:
        return value if isinstance(value, np.ndarray) and value.ndim else np.full(self.size, value)


class Variable(ABC):
    """One input, or several that are drawn together."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.names: Sequence[str] = [name]
        self.coordinates: Sequence[Coordinate] = [(name, 0)]
        self.needs: Sequence[str] = []
        self.distributions: Mapping[str, Distribution] = {}
        """Of those names that have a fixed one."""

    @abstractmethod
    def draw(self, block: Block) -> Sequence[Floats]:
        """The values of its `names`."""

    def heavy_law(self, name: str) -> Distribution | None:
        """The distribution whose tails it has, if that is known and has no variance."""
        law = self.distributions.get(name)
        return law if law and law.finite_moments < 2 else None

    def suspicion(self, name: str) -> Suspicion:
        if name not in self.distributions:
            return Suspicion.POSSIBLE
        return Suspicion.EXPECTED if self.heavy_law(name) else Suspicion.NONE

    def rarest_event(self, name: str, typical: Callable[[], Block]) -> float:
        """About the chance of a mixture's least likely part, or of the values that hold a discrete input's variance."""
        law = self.distributions.get(name)
        return _rarest_event(law) if law else 1

    def may_jump(self, name: str) -> bool:
        """Whether its values may have gaps between them."""
        law = self.distributions.get(name)
        return law is not None and (law.discrete or bool(law.spec().components))

    def is_binary(self, name: str) -> bool:
        law = self.distributions.get(name)
        return law is not None and law.on_whole_numbers and law.support == (0, 1)


def _rarest_event(law: Distribution) -> float:
    spec = law.spec()
    if spec.weights is None:
        return (law.sd * law.sd or 1) if law.discrete and isinstance(law, Member) else 1
    if spec.values is None:
        return float(spec.weights[spec.weights > 0].min() / spec.weights.sum())
    shares = law.pdf(spec.values)
    scores = np.where(shares > 0, (spec.values - law.mean) / law.sd, 0) ** 2
    farthest = np.argsort(-scores)
    half_the_variance = np.cumsum((shares * scores)[farthest]).searchsorted(0.5)
    return float(shares[farthest[: half_the_variance + 1]].sum()) if law.sd else 1


def upstream(variables: Sequence[Variable], names: Iterable[str]) -> list[Variable]:
    """The variables that these names come from, in order."""
    wanted, found = set(names), []
    for variable in reversed(variables):
        if not wanted.isdisjoint(variable.names):
            wanted.update(variable.needs)
            found.append(variable)
    return found[::-1]


class Fixed(Variable):
    def __init__(self, name: str, distribution: Distribution, n: int, rising: bool = False) -> None:
        super().__init__(name)
        self.distribution, self.distributions = distribution, {name: distribution}
        self.sampler = sampler(distribution, n, rising=rising)

    def draw(self, block: Block) -> Sequence[Floats]:
        return [self.sampler(block.chance.uniforms(self.name, block.size))]


class Varying(Variable):
    """A distribution whose parameters are expressions of other inputs."""

    def __init__(self, name: str, spec: DistributionSpec, formulas: Formulas, steps: Mapping[str, int]) -> None:
        super().__init__(name)
        self.spec, self._texts, self._program = spec, list(steps), Program(formulas.tape, list(steps.values()))
        self.needs = list(map(str, self._program.inputs))

    def rarest_event(self, name: str, typical: Callable[[], Block]) -> float:
        family = FAMILIES.get(self.spec.family)
        if family is None or family.kind != "discrete":
            return 1
        values, given = self.parameters(typical()), self.spec.parameters or {}
        with within("inputs", self.name):
            parameters = checked(
                family, {key: values[one] if isinstance(one, str) else one for key, one in given.items()}
            )
        return float(np.mean(family.sd(*parameters) ** 2) + np.var(family.mean(*parameters))) or 1

    def may_jump(self, name: str) -> bool:
        return self.spec.family not in FAMILIES or FAMILIES[self.spec.family].kind == "discrete"

    def is_binary(self, name: str) -> bool:
        return self.spec.family == "bernoulli"

    def parameters(self, block: Block) -> dict[str, Floats]:
        return dict(zip(self._texts, map(block.spread, self._program(block)), strict=True))

    def draw(self, block: Block) -> Sequence[Floats]:
        checkpoint()
        uniforms, generator = block.chance.uniforms(self.name, block.size), block.chance.generator(self.name)
        with within("inputs", self.name):
            return [draw_varying(self.spec, self.parameters(block), uniforms, generator)]


def distributed(name: str, spec: DistributionSpec, formulas: Formulas, n: int) -> Fixed | Varying:
    """Parameters that only use numbers are fixed."""
    steps = {}
    for path, text in expressions_in(spec):
        with within(*path):
            steps[text] = formulas.read(text)
    numbers = {text: number for text, step in steps.items() if (number := formulas.tape.constant(step)) is not None}
    if len(numbers) < len(steps):
        return Varying(name, spec, formulas, steps)
    return Fixed(name, resolve(_with_numbers(spec, numbers) if numbers else spec), n)


def _with_numbers(spec: DistributionSpec, numbers: Mapping[str, float]) -> DistributionSpec:
    if spec.components:
        return spec.model_copy(update={"components": [_with_numbers(one, numbers) for one in spec.components]})
    given = (spec.parameters or {}).items()
    parameters = {name: numbers[value] if isinstance(value, str) else value for name, value in given}
    return spec.model_copy(update={"parameters": parameters}) if parameters else spec


class Total(Variable):
    def __init__(self, name: str, stated: CountInput, formulas: Formulas, n: int) -> None:
        super().__init__(name)
        with within("count"):
            self.count = formulas.read(str(stated.count))
            self._count = Program(formulas.tape, [self.count])
        with within("each"):
            self.each = distributed(name, stated.each, formulas, n * _LIKELY_TERMS)
        self.coordinates, self.needs = [], [*map(str, self._count.inputs), *self.each.needs]

    def heavy_law(self, name: str) -> Distribution | None:
        return self.each.heavy_law(name)

    def rarest_event(self, name: str, typical: Callable[[], Block]) -> float:
        chance = self.each.rarest_event(name, typical) if isinstance(self.each, Fixed) else 1
        return chance * (self._counts(typical()).mean() or 1) if chance < RARE else 1

    def suspicion(self, name: str) -> Suspicion:
        return self.each.suspicion(name)

    def draw(self, block: Block) -> Sequence[Floats]:
        counts, totals = self._counts(block), np.zeros(block.size)
        parameters = self.each.parameters(block) if isinstance(self.each, Varying) else {}
        ends, start = np.cumsum(counts), 0
        while start < block.size:
            checkpoint()
            done = ends[start] - counts[start]
            part = slice(start, max(start + 1, int(ends.searchsorted(done + _TERMS_AT_ONCE, "right"))))
            if size := int(ends[part.stop - 1] - done):
                repeated = {text: np.repeat(values[part], counts[part]) for text, values in parameters.items()}
                _add_up(self._terms(block.chance, size, repeated), counts[part], totals[part])
            start = part.stop
        return [totals]

    def _counts(self, block: Block) -> Ints:
        stated = block.spread(*self._count(block))
        counts = stated.astype(np.int64)
        if (wrong := (counts != stated) | (counts < 0) | (counts > LIMITS.count_in_one_draw)).any():
            with within("inputs", self.name, "count"):
                count, limit = stated[wrong.argmax()], LIMITS.count_in_one_draw
                detail = f"The `count` of {quoted(self.name)} is {count:.10g} in one draw."
                advice = f"It must be a whole number from 0 to {limit:,}: use a discrete family, or `round`."
                raise Refusal(f"{detail} {advice}", "limit" if count > limit else "invalid")
        return counts

    def _terms(self, chance: Chance, size: int, parameters: Mapping[str, Floats]) -> Floats:
        uniforms = chance.terms(self.name, size)
        if isinstance(self.each, Fixed):
            return self.each.sampler(uniforms)
        with within("inputs", self.name, "each"):
            return draw_varying(self.each.spec, parameters, uniforms, chance.generator(self.name))


@kernel
def _add_up(terms: In[np.float64], counts: In[np.int64], totals: Out[np.float64]) -> None:
    start = 0
    for draw in range(counts.size):
        total = 0.0
        for term in terms[start : start + counts[draw]]:
            total += term
        totals[draw], start = total, start + counts[draw]


class Evenly(Variable):
    def __init__(self, name: str, stated: GridInput) -> None:
        super().__init__(name)
        self.coordinates, (self._low, self._high) = [], stated.grid.ends
        if not math.isfinite(self._high - self._low):
            raise Refusal("A grid needs both `low` and `high`, a finite distance apart.", pointer="#/grid")

    def draw(self, block: Block) -> Sequence[Floats]:
        step = (self._high - self._low) / max(block.n - 1, 1)
        values = self._low + step * np.arange(block.draws.start, block.draws.stop, dtype=float)
        if block.draws.stop == block.n > 1:
            values[-1] = self._high
        return [values]


class Fitted(Variable):
    def __init__(self, name: str, stated: ModelInput) -> None:
        super().__init__(name)
        self._model = drawable(stated)
        self.names = names_of(name, stated)
        self.coordinates = [(name, index) for index in range(self._model.draw_dimensions())]

    def draw(self, block: Block) -> Sequence[Floats]:
        uniforms = [block.chance.uniforms(name, block.size, index) for name, index in self.coordinates]
        with within("inputs", self.name, "model"):
            drawn = self._model.draw(np.array(uniforms).reshape(-1, block.size))
        return [np.ascontiguousarray(block.spread(drawn[term])) for term in self._model.drawn_terms()]


def drawable(stated: ModelInput) -> Drawable:
    if not isinstance(stated.model, Drawable):
        detail = f"A {stated.model.kind} Model has no coefficients with an uncertainty to draw from."
        raise Refusal(f"{detail} Use a fitted distribution, line or curve.", pointer="#/model")
    return stated.model


def names_of(name: str, stated: object) -> list[str]:
    """The names that an input gives to expressions."""
    terms = drawable(stated).drawn_terms() if isinstance(stated, ModelInput) else [""]
    return [f"{name}.{term}" if term else name for term in terms]
