"""The named curves. None needs a rule for its start: they go through the same search as any formula."""

from dataclasses import dataclass

from galton.engine.expressions import parse
from galton.engine.results import Described

_CURVES = {
    "arrhenius": ("prefactor*exp(-energy/(8.31446261815324*x))", "A rate against kelvin; energy is in J/mol."),
    "biexponential": ("slow*exp(-slow_rate*x) + fast*exp(-fast_rate*x)", "Two decays at once."),
    "damped_sine": ("offset + amplitude*exp(-rate*x)*sin(2*pi*frequency*x + phase)", "A wave that dies away."),
    "exponential_decay": ("initial*exp(-rate*x)", "Decay to 0."),
    "exponential_growth": ("initial*exp(rate*x)", "Growth at a constant relative rate."),
    "exponential_plateau": ("plateau + (initial - plateau)*exp(-rate*x)", "Decay or rise to a plateau."),
    "exponential_rise": ("plateau*(1 - exp(-rate*x))", "Rise from 0 to a plateau."),
    "gaussian_peak": ("height*exp(-(x - center)^2/(2*sd^2))", "A bell-shaped peak."),
    "gaussian_peak_baseline": ("baseline + height*exp(-(x - center)^2/(2*sd^2))", "The same, on a level baseline."),
    "gompertz": ("top*exp(-exp(-rate*(x - inflection)))", "Growth that is fastest at 37% of its top."),
    "hill": ("top/(1 + (ec50/x)^hill)", "Cooperative binding, or a dose response between 0 and a top."),
    "line": ("intercept + slope*x", "A straight line."),
    "linear_plateau": ("plateau + slope*min(x - breakpoint, 0)", "A line that levels off."),
    "logarithmic": ("intercept + slope*log(x)", "Equal steps for equal ratios of x."),
    "logistic": ("top/(1 + exp(-rate*(x - midpoint)))", "Growth that is fastest at half of its top."),
    "logistic_3": ("bottom + (top - bottom)*x/(ec50 + x)", "A Hill slope of 1; bottom is the value at dose 0."),
    "logistic_4": ("bottom + (top - bottom)/(1 + (ec50/x)^hill)", "The usual dose response and standard curve."),
    "logistic_5": ("bottom + (top - bottom)/(1 + (scale/x)^hill)^asymmetry", "An asymmetric dose response."),
    "lorentzian_peak": ("height/(1 + ((x - center)/half_width)^2)", "A resonance line."),
    "michaelis_menten": ("Vmax*x/(Km + x)", "Enzyme kinetics, or binding to one site."),
    "power": ("scale*x^exponent", "A power law."),
    "power_offset": ("offset + scale*x^exponent", "A power law above a constant."),
    "segmented": ("level + slope_before*min(x - breakpoint, 0) + slope_after*max(x - breakpoint, 0)", "Two lines."),
    "sine": ("offset + amplitude*sin(2*pi*frequency*x + phase)", "A wave; frequency is in cycles for each unit of x."),
    "stretched_exponential": ("initial*exp(-(x/scale)^shape)", "Relaxation over a spread of rates."),
    "substrate_inhibition": ("Vmax*x/(Km + x*(1 + x/Ki))", "Enzyme kinetics that fall again at high x."),
    "weibull_growth": ("top*(1 - exp(-(x/scale)^shape))", "Rise from 0 with a delay."),
}


@dataclass(frozen=True)
class NamedCurve(Described):
    curve: str
    """Its name, for `curve`."""
    formula: str
    """The same as a formula."""
    parameters: list[str]
    """Its parameters, in the order of the coefficients."""
    description: str
    """What it is for."""


@dataclass(frozen=True)
class CurveCatalogue(Described):
    curves: list[NamedCurve]
    """In alphabetical order."""


CURVES = {
    name: NamedCurve(name, f"y ~ {text}", [one for one in parse(text).names() if one not in ("x", "pi")], description)
    for name, (text, description) in _CURVES.items()
}
