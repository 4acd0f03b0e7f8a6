"""From inputs as stated to variables in the order in which they are drawn."""

from collections.abc import Mapping, Sequence

from galton.engine.distributions.distribution import Distribution
from galton.engine.distributions.spec import DistributionSpec
from galton.engine.distributions.varying import expressions_in
from galton.engine.errors import Refusal, pointer_to, quoted, suggestion, within
from galton.engine.job import checkpoint
from galton.engine.montecarlo.simulation.copula import Copula
from galton.engine.montecarlo.simulation.formulas import Formulas, in_order
from galton.engine.montecarlo.simulation.specs import Correlation, CountInput, GridInput, Input, ModelInput
from galton.engine.montecarlo.simulation.variables import (
    Evenly,
    Fitted,
    Fixed,
    Total,
    Variable,
    distributed,
    names_of,
)
from galton.engine.run import run

_FEW_INPUTS = 16


def drawn_names(stated: Mapping[str, Input], numbers: Mapping[str, float]) -> set[str]:
    drawn: set[str] = set()
    for name, one in stated.items():
        with within("inputs", name):
            for given in names_of(name, one):
                if given in drawn or given in numbers:
                    raise Refusal(f"Two inputs give the name {quoted(given)}. Rename one of them.")
                drawn.add(given)
    return drawn


def prepare(
    stated: Mapping[str, Input], correlations: Sequence[Correlation], formulas: Formulas, n: int
) -> list[Variable]:
    """The variables, each after those that it needs."""

    def prepared(name: str) -> Variable:
        checkpoint()
        with within("inputs", name):
            return _variable(name, stated[name], formulas, n)

    # Tables take time to build, so many are built on all cores. Inputs with expressions share a tape, and wait.
    plain = [name for name, one in stated.items() if isinstance(one, DistributionSpec) and not expressions_in(one)]
    ready = dict(zip(plain, run(prepared, plain), strict=True)) if len(plain) > _FEW_INPUTS else {}
    variables = {name: ready.get(name) or prepared(name) for name in stated}
    if correlations:
        copula = Copula(_correlated(variables, correlations), correlations, n)
        variables = {name: one for name, one in variables.items() if name not in copula.names} | {copula.name: copula}
    owner = {name: key for key, one in variables.items() for name in one.names}
    uses = {key: [owner[name] for name in one.needs] for key, one in variables.items()}
    return [variables[key] for key in in_order(uses, "inputs")]


def _variable(name: str, stated: Input, formulas: Formulas, n: int) -> Variable:
    match stated:
        case CountInput():
            return Total(name, stated, formulas, n)
        case GridInput():
            return Evenly(name, stated)
        case ModelInput():
            return Fitted(name, stated)
    assert isinstance(stated, DistributionSpec)
    return distributed(name, stated, formulas, n)


def _correlated(variables: Mapping[str, Variable], correlations: Sequence[Correlation]) -> dict[str, Distribution]:
    fixed = {name: one.distribution for name, one in variables.items() if isinstance(one, Fixed)}
    pairs: set[frozenset[str]] = set()
    for index, correlation in enumerate(correlations):
        pointer, pair = pointer_to("correlations", index, "pair"), frozenset(correlation.pair)
        for name in correlation.pair:
            if name not in fixed:
                detail = f"Only inputs that are distributions with fixed parameters can be correlated; {quoted(name)}"
                advice = "" if name in variables else suggestion(name, fixed)
                raise Refusal(f"{detail} is not one. {advice}".strip(), pointer=pointer)
        if len(pair) == 1 or pair in pairs:
            raise Refusal("A pair must name two different inputs, and be listed only once.", pointer=pointer)
        pairs.add(pair)
    return {name: fixed[name] for pair in pairs for name in pair}
