// What the workbench offers to start from. All data here is made up, from a fixed seed.

let state = 20270102;
const uniform = () => (state = (state * 48271) % 2147483647) / 2147483647;
const normal = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());

function csv(header, count, row) {
  const cell = (value) => (typeof value === "number" ? Number(value.toPrecision(4)) : value);
  return [header, ...Array.from({ length: count }, (_, index) => row(index).map(cell).join(","))].join("\n");
}

const pert = (low, mode, high) => ({ family: "pert", parameters: { low, mode, high } });
const waits = csv("minutes", 120, () => [-2.5 * Math.log(uniform())]);
const sine = csv("x,y", 30, (index) => {
  const x = (index + uniform()) / 30;
  return [x, Math.sin(4 * x) + normal() / 3];
});
const standards = csv("concentration,absorbance", 16, (index) => {
  const concentration = 0.1 * 3 ** Math.floor(index / 2);
  return [concentration, 2.4 - 2.3 / (1 + (concentration / 5) ** 1.1) + 0.04 * normal()];
});
const picnics = csv("sky,temperature,wind,picnic", 150, () => {
  const [sky, temperature, wind] = [["sun", "cloud", "rain"][Math.floor(3 * uniform())], 18 + 6 * normal(), 40 * uniform()];
  const pleasant = sky !== "rain" && temperature > (sky === "sun" ? 13 : 18) && wind < 32;
  return [sky, Math.round(temperature), Math.round(wind), pleasant === uniform() > 0.04 ? "yes" : "no"];
});

export const EXAMPLES = {
  "Histogram and its ideal": {
    about: "Draws from a distribution, beside the curve that they approach. Try n = 100, then 100000.",
    route: "/distributions/sample",
    request: { distribution: { family: "normal", parameters: { mean: 170, sd: 9 } }, n: 2000, return_values: false },
  },
  "Waiting times": {
    about: "Minutes between calls, fitted with an exponential distribution. How likely is a wait of over 5 minutes?",
    route: "/distributions/fit",
    request: { data: waits, family: "exponential", x: [5] },
  },
  "Darts for pi": {
    about: "The share of darts that land inside the circle is pi / 4. A hundred times the darts gives one more digit.",
    route: "/montecarlo/pi",
    request: { n: 2000 },
  },
  "Monty Hall": {
    about: "Pick a door. The host opens others that hide no prize. Stay, or switch?",
    route: "/montecarlo/monty-hall",
    request: { n: 10000, doors: 3 },
  },
  "An integral": {
    about: "The signed area under a curve. Try the method hit or miss. An empty bound is infinite.",
    route: "/montecarlo/integrate",
    request: { integrand: "x^3 + 5*x + 3", bounds: { x: { low: -3, high: 5 } }, method: "auto" },
  },
  Monopoly: {
    about: "Where rolls end, with jail, doubles and both decks, beside the exact Markov chain.",
    route: "/montecarlo/monopoly",
    request: { n: 1000000 },
  },
  "A project's cost risk": {
    about: "Three-point estimates in thousands, and a risk that strikes one time in five. What budget is 80% safe?",
    route: "/montecarlo/simulate",
    request: {
      inputs: {
        design: pert(80, 100, 160),
        build: pert(300, 400, 700),
        strikes: { family: "bernoulli", parameters: { p: 0.2 } },
        rework: pert(50, 120, 300),
      },
      outputs: { cost: "design + build + strikes*rework" },
      probabilities: [0.1, 0.5, 0.8, 0.95],
      drivers: true,
    },
  },
  Overfitting: {
    about: "On 30 noisy points of a sine, degree 16 has the lowest residuals and the worst cross-validated error.",
    route: "/regression/compare",
    request: { data: sine, degrees: [1, 3, 16], criterion: "cv" },
  },
  "Ridge tames it": {
    about: "The same 16 powers with a penalty on their size, chosen by cross-validation.",
    route: "/regression/penalized",
    request: { data: sine, formula: "y ~ poly(x, 16)", l1_ratio: 0 },
  },
  "A standard curve": {
    about: "No starting values are needed. To read unknowns off the curve, choose the inverting method next.",
    route: "/regression/nonlinear",
    request: { data: standards, formula: "absorbance ~ top + (bottom - top)/(1 + (concentration/ec50)^slope)" },
  },
  "The bootstrap": {
    about: "An interval for any statistic, from resampling the rows. Try sd(minutes) / mean(minutes).",
    route: "/montecarlo/bootstrap",
    request: { data: waits, statistic: "mean(minutes)" },
  },
  "A decision tree": {
    about: "Which questions tell best whether there was a picnic?",
    route: "/regression/tree",
    request: { data: picnics, formula: "picnic ~ .", max_depth: 3, min_leaf: 5 },
  },
};
