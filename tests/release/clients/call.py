import json
import sys

from galton_client import Client, models
from galton_client.api.distributions import evaluate_distribution
from galton_client.api.montecarlo import simulate_model
from galton_client.api.regression import fit_linear_model, predict_from_model

galton = Client(sys.argv[1], httpx_args={"trust_env": False})

normal = {"family": "normal", "parameters": {"mean": 0, "sd": 1}}
evaluation = evaluate_distribution.sync(
    client=galton, body=models.EvaluateRequest.from_dict({"distribution": normal, "x": [0]})
)
assert isinstance(evaluation, models.Evaluation)

inputs = {"x": {"family": "uniform", "parameters": {"low": 0, "high": 2}}, "k": 3}
simulation = simulate_model.sync(
    client=galton, body=models.SimulateRequest.from_dict({"inputs": inputs, "outputs": {"y": "k*x"}, "seed": 1})
)
assert isinstance(simulation, models.Simulation)

line = {"data": {"x": [1, 2, 3, 4], "y": [1, 3, 2, 5]}, "formula": "y ~ x"}
fit = fit_linear_model.sync(client=galton, body=models.LinearRequest.from_dict(line))
assert isinstance(fit, models.LinearFit)

new_rows = {"model": fit.to_dict()["model"], "data": [{"x": 10}]}
predictions = predict_from_model.sync(client=galton, body=models.PredictRequest.from_dict(new_rows))
assert isinstance(predictions, models.Predictions)

answers = {
    "cdf": evaluation.to_dict()["cdf"][0],
    "mean": simulation.outputs["y"].mean.estimate,
    "slope": fit.coefficients[1].estimate,
    "prediction": predictions.to_dict()["estimate"][0],
}
print(json.dumps(answers))
