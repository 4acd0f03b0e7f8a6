"""A statistic: an expression over summaries of column expressions, which may hold summaries themselves."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from galton.engine.errors import Refusal, quoted, suggestion, within
from galton.engine.expressions import Level, Program, Syntax, Tape, bind, parse, read, require_levels
from galton.engine.expressions.operations import Value
from galton.engine.expressions.reading import FUNCTIONS
from galton.engine.expressions.tape import Input
from galton.engine.job import checkpoint, reserve
from galton.engine.montecarlo.bootstrap.summaries import SUMMARIES, Counts, Values
from galton.engine.shapes import Floats, Mask
from galton.engine.table import BOOLEAN_LEVELS, Table

_QUANTILES = {"min": 0.0, "median": 0.5, "max": 1.0}
_BYTES_PER_VALUE = 24  # with its place in the order, and that place while it is being found


@dataclass(frozen=True)
class Call:
    """One summary in a statistic. Later steps know its value as the input `name`."""

    name: str
    source: str
    function: str
    p: float | None
    """Its probability, if it is a quantile."""
    program: Program
    """Gives its column expressions, and then which rows it picks."""


class Formula:
    """A statistic as written. `sample` is the column that `x` stands for, if any."""

    def __init__(self, text: str, table: Table, sample: str | None = None) -> None:
        self._syntax: Syntax = parse(f"{text}(x)" if text in SUMMARIES else text)
        if table.find("x") and sample in map(table.find, self._syntax.names()):
            sample = None  # it goes by its own name, as `y` does in `corr(x, y)`
        self._table, self._sample, self._tape = table, sample, Tape()
        self._given: dict[int, int] = {}
        self.calls: dict[Input, Call] = {}
        for index, node in enumerate(self._syntax.nodes):
            if node.kind == "call" and self._is_summary(index):
                self._given[index] = self._read_summary(index)
        self.program = Program(self._tape, [self._read(self._syntax.root)])
        self.is_one_summary = self._syntax.root in self._given
        if loose := self._columns_of(self.program):
            name = quoted(_column_name(loose[0]))
            advice = "A statistic is one number, such as `mean(x)` or `max(x, group == 'A')`."
            raise Refusal(f"Column {name} stands outside any summary. {advice}", "expression")
        self.inputs = list(dict.fromkeys(one for call in self.calls.values() for one in self._columns_of(call.program)))
        if not self.inputs:
            raise Refusal("The statistic uses no column. Write one such as `mean(x)`.", "expression")
        self.columns = [_column_name(one) for one in self.inputs]

    def _columns_of(self, program: Program) -> list[Input]:
        return [one for one in program.inputs if one not in self.calls]

    def _read(self, index: int) -> int:
        known = self._table.columns
        return read(self._tape, self._syntax, known, root=index, meaning=self._meaning, given=self._given)

    def _meaning(self, name: str) -> int | None:
        found = self._sample if name == "x" and self._sample else self._table.find(name)
        return None if found is None else self._tape.input(found)

    def _is_summary(self, index: int) -> bool:
        node = self._syntax.nodes[index]
        if node.token in ("min", "max") and len(node.children) > 1:
            return [self._is_condition(self._read(child)) for child in node.children] == [False, True]
        if node.token not in SUMMARIES and node.token not in FUNCTIONS:
            advice = suggestion(node.token, [*SUMMARIES, *FUNCTIONS])
            raise self._syntax.fault(index, f"Unknown function {quoted(node.token)}", advice)
        return node.token in SUMMARIES

    def _is_condition(self, step: int) -> bool:
        name = self._tape.steps[step].input
        levels = self._table.columns[name].levels if isinstance(name, str) and name in self._table.columns else ()
        return self._tape.is_truth(step) or (bool(levels) and set(levels) <= set(BOOLEAN_LEVELS))

    def _read_summary(self, index: int) -> int:
        function = self._syntax.nodes[index].token
        steps = [self._read(child) for child in self._syntax.nodes[index].children]
        wanted = 2 if function in ("corr", "quantile") else 1
        if len(steps) == wanted:
            steps.append(self._tape.number(1))
        elif len(steps) != wanted + 1:
            advice = f"It takes {wanted}, and then perhaps a condition that picks rows."
            raise self._syntax.fault(index, f"`{function}` is given {len(steps)} values", advice)
        name = f"`{function}{steps}"  # no column that an expression can name has a backtick
        p = self._probability(index, steps.pop(1)) if function == "quantile" else _QUANTILES.get(function)
        self.calls[name] = Call(name, self._syntax.source(index), function, p, Program(self._tape, steps))
        return self._tape.input(name)

    def _probability(self, index: int, step: int) -> float:
        if (p := self._tape.constant(step)) is None or not 0 <= p <= 1:
            raise self._syntax.fault(index, "`quantile` has no probability", "Its second value is from 0 to 1.")
        return p


class Statistic:
    """A formula on its data. Called with counts, it gives its value in each resample."""

    def __init__(self, formula: Formula, table: Table) -> None:
        reserve(_BYTES_PER_VALUE * table.n * len(formula.calls), "the statistic's columns")
        self._calls, self._program = list(formula.calls.values()), formula.program
        self._n, self.is_one_summary = table.n, formula.is_one_summary and len(self._calls) == 1
        self._columns: dict[Input, Value] = dict(bind(table, formula.inputs))
        unnested = [call for call in self._calls if self._columns.keys() >= set(call.program.inputs)]
        with within("statistic"):
            require_levels(table, formula.inputs)
            self._fixed = {call.name: _Operands.checked(call, self._columns, table) for call in unnested}

    def quantiles(self) -> Iterator[tuple[Call, float, int]]:
        """Each summary that is one, with its probability and about how many rows it has."""
        for call in self._calls:
            if call.p is not None:
                picked = self._fixed[call.name].picked if call.name in self._fixed else None
                yield call, call.p, self._n if picked is None else int(picked.sum())

    def __call__(self, counts: Counts) -> Floats:
        known = self._columns.copy()
        for call in self._calls:
            checkpoint()
            operands = self._fixed.get(call.name) or _Operands.of(call, known, counts.shape[1])
            known[call.name] = operands.summarize(call, counts)[:, None]
        return self._program(known)[0].ravel()


@dataclass(frozen=True)
class _Operands:
    values: list[Values]
    picked: Mask | None
    undefined: Mask | None
    """Picked rows without a finite value. A resample that holds one has no summary."""

    @classmethod
    def of(cls, call: Call, known: Mapping[Input, Value], n: int) -> _Operands:
        *columns, condition = call.program(known)
        picked = _as_rows(condition, n) != 0 if np.ndim(condition) or condition == 0 else None
        columns, undefined = [_as_rows(column, n) for column in columns], np.isnan(condition)
        for column in columns:
            undefined = undefined | ~np.isfinite(column)
        if not undefined.any():
            return cls([Values(column) for column in columns], picked, None)
        defined = [Values(np.where(undefined, 0.0, column)) for column in columns]
        return cls(defined, picked, undefined if picked is None else undefined & picked)

    @classmethod
    def checked(cls, call: Call, columns: Mapping[Input, Value], table: Table) -> _Operands:
        operands = cls.of(call, columns, table.n)
        if operands.undefined is not None and operands.undefined.any():
            row = table.row_name(int(operands.undefined.argmax()))
            raise Refusal(f"What {quoted(call.source)} summarizes is undefined or infinite in {row}.", "not_finite")
        if operands.picked is not None:
            if not np.isin(call.program(columns)[-1], (0, 1)).all():
                raise Refusal(f"The last value of {quoted(call.source)} picks rows, so it must be true or false.")
            if not operands.picked.any():
                raise Refusal(f"No row meets the condition in {quoted(call.source)}.")
        return operands

    def summarize(self, call: Call, counts: Counts) -> Floats:
        picked = counts if self.picked is None else counts * self.picked.view(np.uint8)
        summary = SUMMARIES[call.function](picked, *self.values, *([] if call.p is None else [call.p]))
        return summary if self.undefined is None else np.where((counts * self.undefined).any(axis=1), np.nan, summary)


def _as_rows(values: Value, n: int) -> Floats:
    rows = np.atleast_2d(values)
    return np.ascontiguousarray(rows) if rows.shape[1] == n else np.repeat(rows, n, axis=1)


def _column_name(one: Input) -> str:
    return one.name if isinstance(one, Level) else one
