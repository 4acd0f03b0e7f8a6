"""The catalogue. To add a family, write its record in the module of its kind."""

from galton.engine.distributions.families import bounded, discrete, extreme, positive, symmetric, variance_ratio
from galton.engine.distributions.family import Family

FAMILIES = {
    record.name: record
    for module in (symmetric, positive, variance_ratio, bounded, extreme, discrete)
    for record in vars(module).values()
    if isinstance(record, Family)
}
