import createClient from "openapi-fetch";
import type { paths } from "./galton.js";

const galton = createClient<paths, "application/json">({ baseUrl: process.argv[2] });

const evaluation = await galton.POST("/distributions/evaluate", {
  body: { distribution: { family: "normal", parameters: { mean: 0, sd: 1 } }, x: [0] },
});
const simulation = await galton.POST("/montecarlo/simulate", {
  body: { inputs: { x: { family: "uniform", parameters: { low: 0, high: 2 } }, k: 3 }, outputs: { y: "k*x" }, seed: 1 },
});
const fit = await galton.POST("/regression/linear", {
  body: { data: { x: [1, 2, 3, 4], y: [1, 3, 2, 5] }, formula: "y ~ x" },
});
if (!fit.data || !("coefficients" in fit.data) || !fit.data.model) throw new Error("no fit");
const predictions = await galton.POST("/regression/predict", { body: { model: fit.data.model, data: [{ x: 10 }] } });

const answers: Record<string, number | null | undefined> = {
  cdf: evaluation.data?.cdf?.[0],
  mean: simulation.data?.outputs.y.mean.estimate,
  slope: fit.data.coefficients[1].estimate,
  prediction: predictions.data?.estimate?.[0],
};
console.log(JSON.stringify(answers));
