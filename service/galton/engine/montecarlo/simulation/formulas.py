"""Expressions of a simulation's inputs and of each other."""

from collections.abc import Collection, Iterable, Mapping
from graphlib import CycleError, TopologicalSorter

from galton.engine.errors import Refusal, listed, pointer_to, quoted, within
from galton.engine.expressions import Level, Tape, parse, read
from galton.engine.job import checkpoint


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


def in_order(uses: Mapping[str, Iterable[str]], field: str) -> list[str]:
    """The names, each after those that it uses."""
    try:
        return list(TopologicalSorter(uses).static_order())
    except CycleError as error:
        circle = error.args[1][:0:-1]
        fault = f"{listed(circle)} use each other in a circle" if len(circle) > 1 else f"{listed(circle)} uses itself"
        raise Refusal(f"Among the {field}, {fault}.", "expression", pointer_to(field, circle[0])) from None
