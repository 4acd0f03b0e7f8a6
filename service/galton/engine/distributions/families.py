"""The catalogue."""

import math

import numpy as np
from scipy import special

from galton.engine.distributions.family import POSITIVE, REAL, Family

NORMAL = Family(
    name="normal",
    parameters={"mean": REAL, "sd": POSITIVE},
    example=(0, 1),
    formula="exp(-((x - mean)/sd)^2/2) / (sd*sqrt(2*pi))",
    support=lambda mean, sd: (-math.inf, math.inf),
    logpdf=lambda x, mean, sd: -(((x - mean) / sd) ** 2) / 2 - np.log(sd) - math.log(2 * math.pi) / 2,
    cdf=lambda x, mean, sd: special.ndtr((x - mean) / sd),
    sf=lambda x, mean, sd: special.ndtr((mean - x) / sd),
    logcdf=lambda x, mean, sd: special.log_ndtr((x - mean) / sd),
    logsf=lambda x, mean, sd: special.log_ndtr((mean - x) / sd),
    quantile=lambda p, mean, sd: mean + sd * special.ndtri(p),
    upper_quantile=lambda p, mean, sd: mean - sd * special.ndtri(p),
    mean=lambda mean, sd: mean,
    sd=lambda mean, sd: sd,
)

FAMILIES = {family.name: family for family in [NORMAL]}
