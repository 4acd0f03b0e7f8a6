"""The catalogue. To add a family, write its record in the module of its kind."""

from galton.engine.distributions.families import bounded, discrete, extreme, positive, symmetric
from galton.engine.distributions.family import Family

FAMILIES = {
    record.name: record
    for module in (symmetric, positive, bounded, extreme, discrete)
    for record in vars(module).values()
    if isinstance(record, Family)
}
