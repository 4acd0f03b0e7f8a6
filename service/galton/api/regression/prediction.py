"""Predictions from a stored Model."""

from fastapi import APIRouter

from galton.api.fields import Confidence, TableRequest
from galton.api.route import compute
from galton.engine.model import StoredModel
from galton.engine.regression.prediction import Predictions, PredictiveModel, predict

router = APIRouter(prefix="/regression", tags=["regression"])

EXAMPLE_MODEL = {
    "format": 1,
    "kind": "linear",
    "response": {"name": "y"},
    "predictors": [{"name": "x", "low": 1, "high": 6}],
    "terms": ["intercept", "x"],
    "estimates": [7.05, 8.08],
    "covariance_root": [[0.073, 0], [0, 0.171]],
    "df": 4,
    "noise": {"scale": 0.179},
    "design": {"factors": [{"name": "x", "centre": 3.5, "exponent": 2}], "terms": [[], [0]]},
}


class PredictRequest(TableRequest):
    model: StoredModel
    """The `model` of any regression."""
    confidence: Confidence = 0.95

    def is_quick(self) -> bool:
        return isinstance(self.model, PredictiveModel) and self.model.is_quick(self.data.n)


@compute(router, "/predict", {"model": EXAMPLE_MODEL, "data": {"x": [2.5, 4.5]}})
def predict_from_model(request: PredictRequest) -> Predictions:
    """Predict the response for each row, with intervals for its mean and for a new observation."""
    return predict(request.model, request.data, request.confidence)
