"""A distribution as users state it."""

from typing import Annotated

from pydantic import Field

from galton.engine.shapes import Floats, Range, Record


class Moments(Record):
    mean: float
    """The mean."""
    sd: Annotated[float, Field(gt=0)] | None = None
    """The standard deviation. A family with one parameter does without."""


class KnownQuantile(Record):
    p: Annotated[float, Field(gt=0, lt=1)]
    """A probability."""
    x: float
    """The value below which that share lies."""


class DistributionSpec(Record):
    """A distribution, stated by its parameters, its moments or its quantiles."""

    family: str
    """A name from `GET /distributions`, `empirical` or `mixture`."""
    parameters: dict[str, float | str] | None = None
    """Its parameters by name. In a simulation, each may be an expression of other inputs."""
    moments: Moments | None = None
    """Its mean and sd before truncation, in place of `parameters`."""
    quantiles: list[KnownQuantile] | None = None
    """One quantile for each parameter, before truncation, in place of `parameters`."""
    truncate: Range | None = None
    """Keep only the values in this range, ends included."""
    values: Floats | None = None
    """The values of an `empirical` distribution."""
    components: list[DistributionSpec] | None = None
    """The parts of a `mixture`."""
    weights: Floats | None = None
    """The relative weights of the values or components. Equal by default."""
