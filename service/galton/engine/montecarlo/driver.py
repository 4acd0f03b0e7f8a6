"""Running chunks of draws until there are `n` of them, or every mean is precise enough."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Literal, Protocol, Self

from pydantic import Field, model_validator

from galton.engine.errors import Refusal
from galton.engine.estimate import Estimate
from galton.engine.job import report
from galton.engine.run import run
from galton.engine.shapes import Record

Stopped = Literal["n", "precision"]

# Chunks grow, so that short runs use every core and long ones pay little for each chunk. Random streams
# start afresh in each, so where they begin must depend on nothing.
SMALLEST_CHUNK, LARGEST_CHUNK = 2**15, 2**18
_EARLY_STARTS = [0, SMALLEST_CHUNK, 2 * SMALLEST_CHUNK, *range(2**17, 2**20 + 1, 2**17)]


class Precision(Record):
    """The half-width that every mean's interval must come down to. Give one of the two."""

    absolute: Annotated[float, Field(gt=0)] | None = None
    """In the units of the mean."""
    relative: Annotated[float, Field(gt=0)] | None = None
    """As a share of the mean."""

    @model_validator(mode="after")
    def _check_one_is_given(self) -> Self:
        if (self.absolute is None) == (self.relative is None):
            raise ValueError("give either `absolute` or `relative`")
        return self

    def is_met_by(self, mean: Estimate) -> bool:
        """Never by a withheld interval, nor by draws that are all alike: a rare event may be yet to come."""
        wanted = self.absolute or (self.relative or 0) * abs(mean.estimate)
        return mean.std_error > 0 and mean.conf_high - mean.conf_low <= 2 * wanted


@dataclass(frozen=True)
class Goal:
    n: int
    """The number of draws, or with a precision the most."""
    seed: int
    confidence: float = 0.95
    precision: Precision | None = None


class Summary(Protocol):
    def __add__(self, later: Self, /) -> Self: ...


@dataclass(frozen=True)
class Outcome[T]:
    summary: T
    n: int
    stopped: Stopped


def accumulate[S: Summary](
    work: Callable[[range], S],
    goal: Goal,
    means: Callable[[S], Iterable[Estimate]],
    *,
    replicated: bool = False,
    after: Outcome[S] | None = None,
    until: int | None = None,
    portable: bool = True,
    bulk: int = 1,
) -> Outcome[S]:
    """Add up `work(draws)` over chunks of draws, in order.

    `means` gives what the precision is tested on; the first is the running estimate. A run may be done in stages:
    one goes `until` a power of two, and the next goes on `after` its outcome.
    """
    end, done = min(until or goal.n, goal.n), after.n if after else 0
    numbers = range(_chunks_before(done), _chunks_before(end))
    summaries = run(partial(_work_on_chunk, work, end), numbers, portable=portable, bulk=bulk)
    total, tested = after.summary if after else None, done
    with _explaining_a_time_out(goal), closing(summaries):
        for number, summary in zip(numbers, summaries, strict=True):
            total, done = summary if total is None else total + summary, min(_start_of(number + 1), end)
            report(done, goal.n, partial(_first, means, total))
            # An error from 32 replicates is noisy, and testing it often would stop on its low moments.
            if goal.precision and (done >= tested * (2 if replicated else 1.02) or done == goal.n):
                tested = done
                if all(map(goal.precision.is_met_by, means(total))):
                    return Outcome(total, done, "precision")
    assert total is not None
    return Outcome(total, done, "n")


def replay[T](work: Callable[[range], T], n: int, *, portable: bool = True) -> Iterator[T]:
    """The work on each chunk of a run of `n` draws, in order."""
    return run(partial(_work_on_chunk, work, n), range(_chunks_before(n)), portable=portable)


@contextmanager
def _explaining_a_time_out(goal: Goal) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        if refusal.code != "time_limit" or not goal.precision:
            raise
        advice = (
            "A `precision` is never met by a mean that is withheld or has not varied, nor a relative one by a mean "
            "of 0. Give `n` as well, to stop there and see the intervals."
        )
        raise Refusal(f"{refusal.detail} {advice}", "time_limit") from None


def _first[S: Summary](means: Callable[[S], Iterable[Estimate]], summary: S) -> Estimate | None:
    return next(iter(means(summary)), None)


def _work_on_chunk[T](work: Callable[[range], T], end: int, number: int) -> T:
    return work(range(_start_of(number), min(_start_of(number + 1), end)))


def _start_of(number: int) -> int:
    late = number - len(_EARLY_STARTS) + 1
    return _EARLY_STARTS[-1] + late * LARGEST_CHUNK if late > 0 else _EARLY_STARTS[number]


def _chunks_before(draw: int) -> int:
    return bisect_left(range(draw), draw, key=_start_of)
