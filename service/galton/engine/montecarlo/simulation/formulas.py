"""Expressions of a simulation's inputs and of each other."""

from collections.abc import Collection, Iterable, Mapping
from graphlib import CycleError, TopologicalSorter

from galton.engine.errors import Refusal, listed, pointer_to, quoted, within
from galton.engine.expressions import Level, Tape, parse, read
from galton.engine.job import checkpoint
from galton.engine.montecarlo.tails import Suspicion

_KEEP_TRUTH = {"*", "min", "max"}
_EXPLOSIVE = {"exp", "expm1", "sinh", "cosh", "tan", "gamma"}
# The arguments whose heavy tail is sure to be the result's too.
_TAILS_PASS_FROM = {"/": slice(1), **dict.fromkeys(["+", "-", "*", "negative", "abs", "max"], slice(None))}


class Formulas:
    """A tape on which `drawn` names are inputs, and `numbers` are worked in as constants."""

    def __init__(self, drawn: Collection[str], numbers: Mapping[str, float]) -> None:
        self.tape = Tape()
        self._drawn, self._numbers = drawn, numbers
        self._known = {*drawn, *numbers}

    def read(self, text: str, steps: Mapping[str, int] | None = None) -> int:
        """`steps` are those of further names, which inputs win over."""
        tape, numbers, further, earlier = self.tape, self._numbers, steps or {}, len(self.tape.steps)

        def meaning(name: str) -> int | None:
            if name in numbers:
                return tape.number(numbers[name])
            return None if name in self._drawn else further.get(name)

        step = read(tape, parse(text), self._known, meaning=meaning)
        if any(isinstance(one.input, Level) for one in tape.steps[earlier:]):
            raise Refusal("Quoted text is compared with an input, but inputs are numbers.", "expression")
        return step

    def read_outputs(self, outputs: Mapping[str, str]) -> dict[str, int]:
        """The step of each output, by sorted name."""
        inputs, uses = self._known, {}
        for name in sorted(outputs):
            checkpoint()
            with within("outputs", name):
                uses[name] = [used for used in parse(outputs[name]).names() if used in outputs]
        self._known = inputs | set(outputs)
        steps: dict[str, int] = {}
        for name in in_order({name: [one for one in uses[name] if one not in inputs] for name in uses}, "outputs"):
            checkpoint()
            with within("outputs", name):
                steps[name] = self.read(outputs[name], steps)
        for name, used in uses.items():
            self.require_unambiguous([one for one in used if one != name], outputs)
        return {name: steps[name] for name in uses}

    def require_unambiguous(self, names: Iterable[str], outputs: Mapping[str, str]) -> None:
        """An output may take an input's name, unless it differs from the input and the name is needed for both."""
        for name in names:
            if (name in self._drawn or name in self._numbers) and outputs[name].strip(" `") != name:
                detail = f"{quoted(name)} names both an input and a different output. Rename the output."
                raise Refusal(detail, pointer=pointer_to("outputs", name))

    def truths(self, binary_inputs: Collection[str]) -> set[int]:
        """The steps that can only be 0 or 1."""
        tape, found = self.tape, set[int]()
        for index, step in enumerate(tape.steps):
            if (
                tape.is_truth(index)
                or tape.constant(index) in (0, 1)
                or (step.operation == "input" and step.input in binary_inputs)
                or (step.operation in _KEEP_TRUTH and found.issuperset(step.arguments))
                or (step.operation == "if" and found.issuperset(step.arguments[1:]))
                or (step.operation == "-" and tape.constant(step.arguments[0]) == 1 and step.arguments[1] in found)
            ):
                found.add(index)
        return found

    def suspicions(self, of_inputs: Mapping[str, Suspicion]) -> list[Suspicion]:
        """What each step's form says about its tails."""
        found: list[Suspicion] = []
        for index, (operation, arguments, _, name) in enumerate(self.tape.steps):
            carried = [found[one] for one in arguments]
            if operation == "input":
                found.append(of_inputs[str(name)])
            elif self.tape.is_truth(index) or not arguments:
                found.append(Suspicion.NONE)
            else:
                own = Suspicion.POSSIBLE if any(carried) or self._may_explode(operation, arguments) else Suspicion.NONE
                found.append(max([own, *carried[_TAILS_PASS_FROM.get(operation, slice(0))]]))
        return found

    def _may_explode(self, operation: str, arguments: tuple[int, ...]) -> bool:
        last = self.tape.constant(arguments[-1])
        if operation in ("/", "^"):
            return last is None or (operation == "^" and last < 0)
        return operation in _EXPLOSIVE


def in_order(uses: Mapping[str, Iterable[str]], field: str) -> list[str]:
    """The names, each after those that it uses."""
    try:
        return list(TopologicalSorter(uses).static_order())
    except CycleError as error:
        circle = error.args[1][:0:-1]
        fault = f"{listed(circle)} use each other in a circle" if len(circle) > 1 else f"{listed(circle)} uses itself"
        raise Refusal(f"Among the {field}, {fault}.", "expression", pointer_to(field, circle[0])) from None
