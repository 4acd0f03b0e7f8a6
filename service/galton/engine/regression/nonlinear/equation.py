"""The right-hand side of a nonlinear formula, with its exact derivatives."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache

from galton.engine.expressions import Program, Tape, differentiate, parse, read
from galton.engine.expressions.operations import COMPARISONS
from galton.engine.job import checkpoint

SUMS, PRODUCTS = {"+", "-"}, {"*", "/", "negative"}
WAVES = {"sin", "cos", "tan"}
_JUMPS = {*COMPARISONS, "%", "ceil", "floor", "round", "sign"}
_KINKS = {*_JUMPS, "abs", "max", "min"}


class Equation:
    """Requests share equations, so `tape` is never written to after this: algebra is done on a copy."""

    def __init__(self, text: str, variables: Iterable[str], parameters: Iterable[str], fixed: Mapping[str, float]):
        self.tape, self.parameters = Tape(), list(parameters)
        self.parameter_steps = [self.tape.input(name) for name in self.parameters]
        numbers = {name: self.tape.number(value) for name, value in fixed.items()}
        self.output = read(self.tape, parse(text), {*variables, *self.parameters, *fixed}, meaning=numbers.get)
        self.steps = self.tape.needed_for(self.output)
        self.inputs = [one for one in self.tape.inputs_of(self.output) if one not in self.parameters]
        self.value = Program(self.tape, [self.output])
        self.jacobian = self.slopes_by(range(len(self.parameters)))

    def slopes_by(self, positions: Iterable[int]) -> Program:
        """A program of the derivatives by these parameters, and then the value."""
        tape, slopes = self.tape.copy(), []
        for position in positions:
            checkpoint()
            slopes.append(differentiate(tape, self.output, self.parameters[position]))
        return Program(tape, [*slopes, self.output])

    def operation(self, step: int) -> str:
        return self.tape.steps[step].operation

    @cached_property
    def parameters_under(self) -> dict[int, frozenset[int]]:
        """For each step, the positions of the parameters that it depends on."""
        under = {step: frozenset([position]) for position, step in enumerate(self.parameter_steps)}
        for step in self.steps:
            under.setdefault(step, frozenset().union(*(under[one] for one in self.tape.steps[step].arguments)))
        return under

    @cached_property
    def varying(self) -> set[int]:
        """The steps that differ from row to row."""
        found = {step for step in self.steps if self.operation(step) == "input"} - set(self.parameter_steps)
        for step in self.steps:
            if not found.isdisjoint(self.tape.steps[step].arguments):
                found.add(step)
        return found

    @cached_property
    def users(self) -> dict[int, list[int]]:
        """For each step, those that take it as an argument."""
        found = defaultdict(list)
        for step in self.steps:
            for argument in dict.fromkeys(self.tape.steps[step].arguments):
                found[argument].append(step)
        return {step: found[step] for step in (*self.steps, *self.parameter_steps)}

    @cached_property
    def waves(self) -> list[int]:
        """The periodic steps whose course over the rows depends on a parameter."""
        periodic = (step for step in self.steps if self.operation(step) in WAVES)
        return [step for step in periodic if step in self.varying and self.parameters_under[step]]

    @cached_property
    def jumping(self) -> frozenset[int]:
        """The parameters that can make the curve jump."""
        return self._inside(_JUMPS)

    @cached_property
    def kinking(self) -> frozenset[int]:
        """The parameters by which the curve is not smooth."""
        return self._inside(_KINKS)

    def _inside(self, operations: set[str]) -> frozenset[int]:
        steps = (step for step in self.steps if self.operation(step) in operations)
        return frozenset().union(*(self.parameters_under[step] for step in steps))


@lru_cache(maxsize=64)
def equation_of(
    text: str, variables: tuple[str, ...], parameters: tuple[str, ...], fixed: tuple[tuple[str, float], ...] = ()
) -> Equation:
    return Equation(text, variables, parameters, dict(fixed))
