"""What the form of each step of a model says about its values, before any draw."""

from collections.abc import Collection, Mapping

from galton.engine.distributions.distribution import Distribution
from galton.engine.expressions import Tape
from galton.engine.expressions.operations import COMPARISONS
from galton.engine.montecarlo.tails import Suspicion

Gates = Mapping[str, float]
"""Independent events that must all happen for a step not to be 0: by the input that decides each, its chance."""

_KEEP_TRUTH = {"*", "min", "max"}
_EXPLOSIVE = {"exp", "expm1", "sinh", "cosh", "tan", "gamma"}
# The arguments whose heavy tail is sure to be the result's too.
_TAILS_PASS_FROM = {"/": slice(1), **dict.fromkeys(["+", "-", "*", "negative", "abs", "max"], slice(None))}


def truths(tape: Tape, binary_inputs: Collection[str]) -> set[int]:
    """The steps that can only be 0 or 1."""
    found = set[int]()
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


def suspicions(tape: Tape, of_inputs: Mapping[str, Suspicion]) -> list[Suspicion]:
    """How likely each step is to have a heavy tail."""
    found: list[Suspicion] = []
    for index, (operation, arguments, _, name) in enumerate(tape.steps):
        carried = [found[one] for one in arguments]
        if operation == "input":
            found.append(of_inputs[str(name)])
        elif tape.is_truth(index) or not arguments:
            found.append(Suspicion.NONE)
        else:
            possible = any(carried) or _may_explode(operation, tape.constant(arguments[-1]))
            own = Suspicion.POSSIBLE if possible else Suspicion.NONE
            found.append(max([own, *carried[_TAILS_PASS_FROM.get(operation, slice(0))]]))
    return found


def _may_explode(operation: str, last_argument: float | None) -> bool:
    if operation in ("/", "^"):
        return last_argument is None or (operation == "^" and last_argument < 0)
    return operation in _EXPLOSIVE


def gates(tape: Tape, independent: Mapping[str, Distribution], binary_inputs: Collection[str]) -> list[Gates]:
    """Those of each step. An event is a true/false input, or a uniform one compared with a number, as in `u < 0.01`."""
    found: list[Gates] = []
    for operation, arguments, _, name in tape.steps:
        match operation, *arguments:
            case ("input",) if name in binary_inputs and name in independent:
                found.append({str(name): independent[str(name)].mean})
            case _, int(a), int(b) if operation in COMPARISONS and (threshold := tape.constant(b)) is not None:
                compared = str(tape.steps[a].input)
                if compared in independent and independent[compared].spec().family == "uniform":
                    found.append({compared: _uniform_chance(independent[compared], operation, threshold)})
                else:
                    found.append({} if COMPARISONS[operation](0.0, threshold) else found[a])
            case "*" | "and", int(a), int(b):
                found.append({**found[a], **found[b]})
            case "if", int(a), int(b), int(otherwise) if tape.constant(otherwise) == 0:
                found.append({**found[a], **found[b]})
            case "/" | "negative", int(a), *_:
                found.append(found[a])
            case _:
                found.append({})
    return found


def _uniform_chance(law: Distribution, comparison: str, threshold: float) -> float:
    low, high = law.support
    share = min(max((threshold - low) / (high - low), 0), 1)
    return {"<": share, "<=": share, ">": 1 - share, ">=": 1 - share, "==": 0, "!=": 1}[comparison]
