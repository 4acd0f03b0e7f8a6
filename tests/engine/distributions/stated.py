"""Short ways to state a distribution in a test."""

import pytest

from galton.engine.distributions.distribution import Member
from galton.engine.distributions.families import FAMILIES
from galton.engine.distributions.resolve import resolve
from galton.engine.distributions.spec import DistributionSpec

each_family = pytest.mark.parametrize("name", FAMILIES)


def member(name, *parameters):
    return Member(FAMILIES[name], tuple(map(float, parameters or FAMILIES[name].example)))


def stated(name, *parameters, low=None, high=None):
    spec = {"family": name, "parameters": member(name, *parameters).spec().parameters}
    return spec if low is high is None else spec | {"truncate": {"low": low, "high": high}}


def mixture(*components, weights=None):
    return {"family": "mixture", "components": list(components), "weights": weights}


def empirical(values, weights=None):
    return {"family": "empirical", "values": values, "weights": weights}


def law(spec):
    return resolve(DistributionSpec.model_validate(spec))
