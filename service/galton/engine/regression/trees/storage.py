"""Trees as a Model stores them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import pybase64
from numpy.typing import NDArray
from pydantic import Field

from galton.engine.errors import Refusal
from galton.engine.job import checkpoint, current_job, reserve
from galton.engine.limits import LIMITS
from galton.engine.regression.trees.kernels.layout import Linked
from galton.engine.regression.trees.kernels.linking import link_nodes, link_values
from galton.engine.run import slices
from galton.engine.shapes import Floats, Ints, Record

_BYTES_PER_PART = 3 * 2**18
_DEEPEST = 100_000  # a walk down one tree cannot be stopped halfway


@dataclass(frozen=True)
class Nodes:
    """One tree or several, end to end, as `kernels.layout` describes them."""

    questions: NDArray[np.unsignedinteger[Any]]
    numbers: Floats
    lists: NDArray[np.unsignedinteger[Any]]
    trees: int

    @classmethod
    def joined(cls, parts: Sequence[Nodes]) -> Self:
        questions, numbers, lists = (
            np.concatenate([getattr(part, name) for part in parts]) for name in ("questions", "numbers", "lists")
        )
        return cls(questions, numbers, lists, sum(part.trees for part in parts))

    def narrowed(self) -> Nodes:
        """A copy, with the integers in as few bytes as they need."""
        questions, lists = (one.astype(np.min_scalar_type(one.max(initial=0))) for one in (self.questions, self.lists))
        return Nodes(questions, self.numbers.copy(), lists, self.trees)

    @property
    def stored_bytes(self) -> float:
        return 4 / 3 * (self.questions.nbytes + self.numbers.nbytes + self.lists.nbytes)

    def linked(self, levels: Ints, classes: int) -> Linked:
        size, roots = self.questions.size, np.empty(self.trees, np.int64)
        questions, lists = (one.astype(np.uint32, copy=False) for one in (self.questions, self.lists))
        seats = np.empty(size, np.uint32), np.empty((size, 2), np.uint32), np.empty(size, np.int64)
        linked = Linked(questions, np.empty(size), *seats, lists, roots, levels, classes)
        if not (0 <= (depth := link_nodes(linked)) <= _DEEPEST and link_values(linked, self.numbers)):
            raise ValueError("its nodes do not make up its trees")
        return linked._replace(depth=depth)


def require_room_in_a_body(size: float) -> None:
    if size > 0.95 * (limit := current_job().max_body_bytes):
        detail = f"The Model would take about {size:,.0f} bytes, too many to post back in a body of {limit:,.0f}."
        advice = "Ask for fewer trees or a larger `min_leaf`, or send `predict` with `return_model` false."
        raise Refusal(f"{detail} {advice}", "limit", "#/return_model")


class Packed(Record):
    """An array's little-endian bytes in Base64, in parts."""

    type: Literal["uint8", "uint16", "uint32", "float64"]
    base64: list[str]

    @classmethod
    def of(cls, array: NDArray[Any]) -> Self:
        raw, parts = array.astype(array.dtype.newbyteorder("<"), copy=False).view(np.uint8), []
        for part in slices(raw.size, _BYTES_PER_PART):
            checkpoint()
            parts.append(pybase64.b64encode_as_string(raw[part].data))
        return cls.model_validate({"type": array.dtype.name, "base64": parts})

    def array(self) -> NDArray[Any]:
        raw = bytearray()
        for part in self.base64:
            checkpoint()
            raw += pybase64.b64decode(part, validate=True)
        return np.frombuffer(raw, np.dtype(self.type).newbyteorder("<")).astype(self.type, copy=False)


class StoredTrees(Record):
    count: int = Field(ge=1, le=LIMITS.trees)
    questions: Packed
    numbers: Packed
    lists: Packed

    @classmethod
    def of(cls, nodes: Nodes) -> Self:
        questions, numbers, lists = map(Packed.of, (nodes.questions, nodes.numbers, nodes.lists))
        return cls(count=nodes.trees, questions=questions, numbers=numbers, lists=lists)

    def linked(self, levels: Ints, classes: int) -> Linked:
        """Raises `ValueError` unless the kernels can safely walk them."""
        if self.numbers.type != "float64" or "float64" in (self.questions.type, self.lists.type):
            raise ValueError("an array is of the wrong type")
        questions, numbers, lists = (sum(map(len, one.base64)) for one in (self.questions, self.numbers, self.lists))
        reserve(25 * questions + numbers + 4 * lists, "the Model's trees")
        nodes = Nodes(self.questions.array(), self.numbers.array(), self.lists.array(), self.count)
        return nodes.linked(levels, classes)
