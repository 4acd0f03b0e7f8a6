"""Seeded curves with known parameters, in random units, and the minimum that SciPy finds from the truth.

In a kind's true values X is the range of x, O its origin, Y the size of y, and U(a, b) a uniform number.
"""

# ruff: noqa: E501
import zlib
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

# Where x starts: at 0, anywhere (years, timestamps), in years, at doses over four decades, or in kelvin.
KINDS = {
    "decay": ("zero", "c + a*exp(-x/tau)", "c=Y*U(-2,2), a=Y*U(.5,2), tau=X*U(.05,.8)"),
    "growth in years": ("years", "a*exp(b*x)", "b=(b:=U(1,4)/X), a=Y*exp(-b*O)"),
    "two decays": ("zero", "a*exp(-k*x) + b*exp(-m*x) + c", "a=Y, k=U(1,3)/X, b=Y*U(.5,3), m=U(10,25)/X, c=Y*U(-1,1)"),
    "three decays": ("doses", "a*exp(-x/r) + b*exp(-x/s) + c*exp(-x/t)", "a=Y, r=X*U(.002,.005), b=Y, s=X*U(.02,.05), c=Y, t=X*U(.3,.6)"),
    "absorption": ("zero", "ka/(V*(ka - ke))*(exp(-ke*x) - exp(-ka*x))", "ka=U(10,30)/X, V=1/Y, ke=U(1,4)/X"),
    "log rate": ("zero", "A + (R - A)*exp(-exp(lrc)*x)", "A=Y, R=Y*U(2,5), lrc=log(U(2,8)/X)"),
    "ratio per step": ("zero", "c + a*r^(x/X)", "c=Y, a=Y*U(1,3), r=U(.01,.3)"),
    "stretched": ("zero", "a*exp(-(x/tau)^b) + c", "a=Y, tau=X*U(.1,.5), b=U(.5,4), c=Y*U(0,1)"),
    "logistic": ("any", "c + L/(1 + exp(-k*(x - m)))", "c=Y*U(-1,1), L=Y, k=U(8,40)/X, m=O+X*U(.2,.8)"),
    "logit": ("any", "L/(1 + exp(a + b*x))", "L=Y, b=(b:=U(8,30)/X), a=-b*(O+X*U(.3,.7))"),
    "verhulst": ("years", "K/(1 + A*exp(-r*x))", "K=Y, r=(r:=U(6,10)/X), A=exp(r*(O+X*U(.3,.7)))"),
    "gompertz": ("years", "a*exp(-b*exp(-c*x))", "a=Y, c=(c:=U(4,9)/X), b=exp(c*(O+X*U(.2,.5)))"),
    "richards": ("any", "a/(1 + v*exp(-k*(x - m)))^(1/v)", "a=Y, v=U(.3,3), k=U(10,20)/X, m=O+X*U(.3,.6)"),
    "two steps": ("any", "a*tanh((x - m)/s) + b*erf((x - n)/t)", "a=Y, m=O+X*U(.15,.4), s=X*U(.02,.08), b=Y*U(-2,-.5), n=O+X*U(.6,.85), t=X*U(.02,.1)"),
    "dose response": ("doses", "b + (t - b)/(1 + (x/e50)^h)", "b=Y*U(0,.3), t=Y, e50=X*10**U(-2.8,-1), h=U(.6,3)"),
    "five parameters": ("doses", "b + (t - b)/(1 + (x/c)^h)^g", "b=Y, t=Y*U(0,.2), c=X*10**U(-2.5,-1.5), h=U(.8,2), g=U(.4,2)"),
    "hill": ("doses", "V*x^h/(K + x^h)", "V=Y, h=(h:=U(.7,3)), K=(X*10**U(-2.8,-1))**h"),
    "log dose": ("doses", "b + (t - b)/(1 + 10^((L - log10(x))*h))", "b=Y*U(0,.3), t=Y, L=log10(X)+U(-2.8,-1), h=U(.6,2)"),
    "biphasic": ("doses", "a/(1 + (k/x)^h) + b/(1 + (m/x)^g)", "a=Y, k=X*U(.001,.003), h=U(1,2), b=Y*U(-.9,-.4), m=X*U(.05,.15), g=U(1.5,3)"),
    "two sites": ("doses", "a*x/(k + x) + b*x/(m + x)", "a=Y, k=X*U(.001,.003), b=Y*U(.5,2), m=X*U(.05,.2)"),
    "inhibition": ("doses", "V*x/(K + x*(1 + x/I))", "V=Y, K=X*U(.003,.02), I=X*U(.1,.5)"),
    "power": ("zero", "c + a*x^b", "c=Y*U(-3,3), b=(b:=U(.2,4)), a=Y/X**b"),
    "shifted power": ("any", "c + a*(x - m)^b", "c=Y, m=O-X*U(.02,.3), b=(b:=U(-1.5,-.3)), a=Y/X**b"),
    "critical": ("any", "a*max(m - x, 0)^b", "m=O+X*U(.5,.9), b=(b:=U(1.1,2.5)), a=Y/X**b"),
    "logarithm": ("any", "a + b*log(x - m)", "a=Y, b=Y*U(.5,2), m=O-X*U(.01,.3)"),
    "arrhenius": ("kelvin", "A*exp(-E/(8.314*x))", "E=(E:=U(2e4,1.5e5)), A=Y*exp(E/8.314/400)"),
    "vogel": ("kelvin", "A*exp(B/(x - T))", "A=Y, B=U(200,800), T=U(100,200)"),
    "planck": ("zero", "a*x^3/(exp(x/T) - 1 + 1e-12)", "T=(T:=X*U(.05,.2)), a=Y/T**3"),
    "rational": ("zero", "(a + b*x + c*x^2)/(1 + d*x + f*x^2)", "a=Y, b=Y*U(-5,5)/X, c=Y*U(-9,9)/X**2, d=U(-4,-2)/X, f=U(5,9)/X**2"),
    "hyperbola": ("years", "(a + b*x)/(1 + c*x)", "c=(c:=-1/(O-X*U(.05,.5))), a=Y*U(1.01,1.1), b=Y*c"),
    "yield density": ("zero", "1/(a + b*x + c*x^2)", "a=1/Y, b=U(-3,-1)/X/Y, c=U(4,8)/X**2/Y"),
    "narrow peak": ("any", "c + a*exp(-(x - m)^2/(2*s^2))", "c=Y*U(-3,3), a=Y, m=O+X*U(.1,.9), s=X*U(.012,.04)"),
    "three peaks": ("any", "c + a*exp(-((x - m)/s)^2) + b*exp(-((x - n)/t)^2) + d*exp(-((x - o)/u)^2)", "c=Y, a=Y*U(.3,2), m=O+X*U(.15,.3), s=X*U(.03,.1), b=Y*U(.3,2), n=O+X*U(.4,.55), t=X*U(.03,.1), d=Y*U(.3,2), o=O+X*U(.65,.85), u=X*U(.03,.1)"),
    "doublet": ("any", "c + d*x + a*g^2/((x - m)^2 + g^2) + b/(1 + ((x - n)/h)^2)", "d=(d:=Y/X), c=-d*O, a=Y, g=X*U(.02,.05), m=O+X*U(.3,.42), b=Y*U(.3,1), n=O+X*U(.5,.6), h=X*U(.02,.06)"),
    "lognormal peak": ("doses", "a*exp(-(log(x) - m)^2/v)", "a=Y, m=log(X)+U(-6,-2), v=U(.3,2)"),
    "resonance": ("zero", "a/sqrt((w^2 - x^2)^2 + (g*x)^2)", "a=Y*X**2, w=X*U(.3,.8), g=X*U(.03,.2)"),
    "pulse": ("zero", "a*x^b*exp(-c*x)", "b=(b:=U(1,6)), a=Y/X**b, c=b/X/U(.15,.5)"),
    "sine": ("any", "c + a*sin(w*x + p)", "c=Y*U(-9,9), a=Y, w=6.28*U(1,N/2.4)/X, p=U(-3,3)"),
    "period": ("any", "c + b*x + a*cos(2*pi*(x - m)/T)", "b=(b:=Y*U(-9,9)/X), c=-b*O, a=Y, m=O+X*U(0,.1), T=X/U(2,N/3)"),
    "period and phase": ("any", "a*sin(2*pi*x/T + p)", "a=Y, T=X/U(1,N/3), p=U(-3,3)"),
    "three tones": ("zero", "a*sin(u*x + p) + b*sin(v*x + q) + c*cos(w*x + r)", "a=Y, u=U(6,N/2)/X, p=1, b=Y*U(.2,1), v=U(.7,1.4)*N/X, q=2, c=Y*U(.2,1), w=U(1.6,2.6)*N/X, r=-1"),
    "harmonics": ("any", "a*sin(w*x + p) + b*sin(2*w*x + q)", "a=Y*U(.3,1), w=U(10,N)/X, p=1, b=Y, q=2"),
    "damped": ("zero", "c + a*exp(-x/tau)*cos(2*pi*f*x + p)", "c=Y, a=Y, tau=X*U(.15,1), f=U(2,N/4)/X, p=U(-3,3)"),
    "two damped": ("zero", "a*exp(-k*x)*sin(v*x + p) + b*exp(-m*x)*sin(w*x + q)", "a=Y, k=U(1,4)/X, v=U(15,N/2)/X, p=1, b=Y*U(.4,1), m=U(1,4)/X, w=U(.7,1.5)*N/X, q=2"),
    "chirp": ("zero", "a*sin(w*x + k*x^2 + p)", "a=Y, w=U(5,N/2)/X, k=U(5,N/2)/X**2, p=U(-3,3)"),
    "packet": ("any", "a*exp(-((x - m)/s)^2)*cos(w*(x - m) + p)", "a=Y, m=O+X*U(.3,.7), s=X*U(.1,.25), w=U(30,N)/X, p=U(-3,3)"),
    "modulated": ("zero", "a*(1 + d*sin(v*x + q))*sin(w*x + p)", "a=Y, d=U(.3,.9), v=U(8,20)/X, q=U(-3,3), w=U(.8,2)*N/X, p=U(-3,3)"),
    "fringes": ("zero", "c + a*sin(w*x)^2", "c=Y, a=Y, w=U(5,N)/X"),
    "sinc": ("any", "a*(sin(k*(x - m))/(k*(x - m)))^2", "a=Y, k=U(15,40)/X, m=O+X*U(.3,.7)"),
    "kink": ("any", "a + b*(x - m) + c*max(x - m, 0)", "a=Y, b=Y*U(-1,1)/X, m=O+X*U(.15,.85), c=Y*U(2,5)/X"),
    "two kinks": ("any", "a + b*max(x - m, 0) + c*max(x - n, 0)", "a=Y, b=Y*U(2,4)/X, m=O+X*U(.15,.4), c=-Y*U(3,8)/X, n=O+X*U(.6,.85)"),
    "step": ("any", "if(x < m, a, b)", "m=O+X*U(.1,.9), a=Y, b=Y*U(1.5,3)"),
    "window": ("any", "a + b*(x > m)*(x < n)", "a=Y, b=Y, m=O+X*U(.1,.4), n=O+X*U(.55,.9)"),
    "delay": ("any", "if(x < m, b, b + a*(1 - exp(-(x - m)/tau)))", "m=O+X*U(.1,.5), b=Y, a=Y, tau=X*U(.05,.3)"),
    "cusp": ("any", "c + a*exp(-abs(x - m)/s)", "c=Y, a=Y, m=O+X*U(.2,.8), s=X*U(.05,.3)"),
    "cobb douglas": ("zero", "A*x^a*z^b", "a=(a:=U(.2,1.5)), b=(b:=U(.2,1.5)), A=Y/X**a/Z**b"),
    "competitive": ("doses", "V*x/(K*(1 + z/I) + x)", "V=Y, K=X*U(.003,.03), I=Z*U(.05,.4)"),
    "plane logit": ("any", "L/(1 + exp(a + b*x + c*z))", "L=Y, b=(b:=U(4,12)/X), c=(c:=U(-9,9)/Z), a=-b*(O+X/2)-c*Z/2"),
    "spot": ("any", "c + a*exp(-((x - m)/s)^2 - ((z - n)/t)^2)", "c=Y, a=Y, m=O+X*U(.3,.7), s=X*U(.15,.3), n=Z*U(.3,.7), t=Z*U(.15,.3)"),
    "kinetics": ("kelvin", "a*exp(-k*exp(-E/x)*z)", "a=Y, E=(E:=U(2e3,8e3)), k=U(1,3)/Z*exp(E/340)"),
    "five peaks": ("any", " + ".join(f"a{i}/(1 + ((x - m{i})/s{i})^2)" for i in range(5)), ", ".join(f"a{i}=Y*U(.2,2), m{i}=O+X*({i}+U(.2,.8))/5, s{i}=X*U(.015,.04)" for i in range(5))),
    "pseudo voigt": ("any", "c + a*(f/(1 + ((x - m)/s)^2) + (1 - f)*exp(-log(2)*((x - m)/s)^2))", "c=Y, a=Y, f=U(.2,.8), m=O+X*U(.3,.7), s=X*U(.03,.15)"),
    "skewed peak": ("any", "a*exp(-(x - m)^2/(2*s^2))*(1 + erf(g*(x - m)/s))", "a=Y, m=O+X*U(.2,.5), s=X*U(.08,.2), g=U(1,3)"),
    "fano": ("any", "a*(q*g + x - m)^2/(g^2 + (x - m)^2)", "a=Y, q=U(-3,3), g=X*U(.02,.1), m=O+X*U(.3,.7)"),
    "morse": ("zero", "c + D*(1 - exp(-a*(x - r)))^2", "c=-Y, D=Y, a=U(3,6)/X, r=X*U(.15,.3)"),
    "diode": ("zero", "I*(exp(x/(n*0.026*X)) - 1)", "I=Y, n=U(2,6)"),
    "bass": ("zero", "m*(1 - exp(-(p + q)*x))/(1 + q/p*exp(-(p + q)*x))", "m=Y, p=U(.05,.5)/X, q=U(5,12)/X"),
    "verhulst from a start": ("zero", "K*P*exp(r*x)/(K + P*(exp(r*x) - 1))", "K=Y, P=Y*U(.003,.1), r=U(7,14)/X"),
    "zwietering": ("zero", "A*exp(-exp(mu*2.718/A*(lag - x) + 1))", "A=Y, mu=Y*U(2,6)/X, lag=X*U(.1,.4)"),
    "tight binding": ("doses", "a*(E + x + K - sqrt((E + x + K)^2 - 4*E*x))/(2*E)", "a=Y, E=X*U(.01,.1), K=X*U(.002,.02)"),
    "van genuchten": ("doses", "r + (s - r)/(1 + (a*x)^n)^(1 - 1/n)", "r=Y*U(0,.2), s=Y, a=U(30,500)/X, n=U(1.3,3)"),
    "carreau": ("doses", "b + (a - b)*(1 + (t*x)^2)^((n - 1)/2)", "b=Y*U(0,.1), a=Y, t=U(50,900)/X, n=U(.1,.6)"),
    "hormesis": ("doses", "c + (d - c + f*x)/(1 + exp(b*(log(x) - log(m))))", "c=Y*U(0,.2), d=Y, m=(m:=X*U(.005,.03)), f=Y*U(1,4)/m, b=U(1.7,3)"),
    "broken power": ("doses", "if(x < m, a*(x/m)^b, a*(x/m)^c)", "m=X*U(.005,.1), a=Y, b=U(.5,2), c=U(-1,-.2)"),
    "antoine": ("kelvin", "10^(A - B/(C + x))", "A=log10(Y)+4, B=U(900,1800), C=U(-70,-20)"),
    "two barriers": ("kelvin", "1/(exp(a + E/x) + exp(b - H/x))", "E=(E:=U(4e3,8e3)), a=-E/340-log(Y), H=(H:=U(8e3,2e4)), b=H/340-log(Y)"),
    "catenary": ("any", "c + a*cosh((x - m)/s)", "c=Y, a=Y, m=O+X*U(.3,.7), s=X*U(.12,.3)"),
    "seasons and growth": ("years", "a*exp(b*(x - 1980))*(1 + d*sin(2*pi*x/T + p))", "a=Y, b=U(.01,.06), d=U(.1,.4), T=U(3,12), p=U(-3,3)"),
    "rectified": ("zero", "c + a*abs(sin(w*x + p))", "c=Y, a=Y, w=U(5,N/2.5)/X, p=U(0,3)"),
    "frequency modulated": ("zero", "a*sin(w*x + b*sin(v*x) + p)", "a=Y, w=U(.5,1)*N/X, b=U(.5,2), v=U(6,15)/X, p=U(-3,3)"),
    "log periodic": ("any", "a + b*(t - x)^m*(1 + c*cos(w*log(t - x) + p))", "a=Y, t=O+X*U(1.02,1.15), m=(m:=U(.3,.7)), b=-Y/X**m, c=U(.1,.3), w=U(6,12), p=U(-3,3)"),
    "underdamped": ("zero", "K*(1 - exp(-d*w*x)*cos(w*sqrt(1 - d^2)*x))", "K=Y, d=U(.05,.4), w=U(15,50)/X"),
    "sawtooth": ("zero", "c + a*(x % T)", "c=Y, a=Y/X, T=X/U(2.2,9)"),
    "ramp": ("any", "min(max(a*(x - m), 0), top)", "a=Y*U(2,5)/X, m=O+X*U(.1,.4), top=Y"),
    "double logistic": ("any", "c + a*(1/(1 + exp(-k*(x - m))) - 1/(1 + exp(-j*(x - n))))", "c=Y, a=Y, k=U(20,60)/X, m=O+X*U(.15,.35), j=U(15,40)/X, n=O+X*U(.6,.85)"),
}  # fmt: skip

FUNCTIONS = {
    name: getattr(np, name) for name in ["abs", "cos", "cosh", "exp", "log", "log10", "pi", "sin", "sqrt", "tanh"]
}
FUNCTIONS |= {"erf": special.erf, "where": np.where, "max": np.maximum, "min": np.minimum}


class Trial(NamedTuple):
    formula: str
    data: dict
    truth: dict
    rss: float


def _design(origin, random, n):
    n, span, start = n or int(random.choice([60, 100, 200])), 10 ** random.uniform(-9, 9), 0.0
    shares = np.linspace(0, 1, n) if random.random() < 0.5 else np.sort(random.random(n))
    if origin == "doses":
        shares = np.append(0, 10 ** (4 * shares[1:] - 4))
    elif origin == "any":
        start = span * random.choice([0, -0.5, 100, 2e4])
    elif origin != "zero":
        start, span = {"years": (1980.0, 40.0), "kelvin": (280.0, 120.0)}[origin]
    return start + span * shares, start, span


def draw_trial(kind, seed, n=None):
    origin, text, recipe = KINDS[kind]
    random = np.random.default_rng([seed, zlib.crc32(kind.encode())])
    x, start, span = _design(origin, random, n)
    units = {"X": span, "O": start, "N": x.size, "Y": 10 ** random.uniform(-12, 12), "Z": 10 ** random.uniform(-6, 6)}
    text, data = text.replace("X", repr(span)), {"x": x, "z": units["Z"] * random.random(x.size)}
    truth = eval(f"dict({recipe})", FUNCTIONS | units | {"U": random.uniform})
    code, centre = compile(text.replace("^", "**").replace("if(", "where("), kind, "eval"), np.array([*truth.values()])

    def curve(factors):
        return eval(code, FUNCTIONS | data | dict(zip(truth, centre * factors, strict=True)))

    clean = curve(1.0)
    sd = clean.std() * 10 ** random.uniform(-2.5, -0.8)
    y = clean + sd * random.standard_normal(x.size)
    ones = np.ones(centre.size)
    found = optimize.least_squares(lambda f: (curve(f) - y) / sd, ones, x_scale="jac", diff_step=1e-10, max_nfev=60)
    return Trial(f"y ~ {text}", data | {"y": y}, truth, 2 * found.cost * sd**2)
