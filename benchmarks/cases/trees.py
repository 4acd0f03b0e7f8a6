import json
from functools import partial

import numpy as np
from fastapi import APIRouter

from benchmarks.harness import Case, Post, arrow, upload
from galton.api.regression.trees import ForestRequest, fit_random_forest
from galton.api.replies.encoder import encode
from galton.engine.table import Table

PEER = "scikit-learn"

glue = APIRouter()


@glue.post("/tree")
def glue_tree(request: dict):
    from sklearn.tree import DecisionTreeClassifier, export_text

    y = request["data"].pop("y")
    fit = DecisionTreeClassifier().fit(np.array(list(request["data"].values())).T, y)
    nodes = {name: getattr(fit.tree_, name).tolist() for name in ("feature", "threshold", "children_right", "value")}
    return {"nodes": nodes, "rules": export_text(fit, feature_names=list(request["data"]))}


def friedman(n, p, classes=0, shape=None):
    """Friedman's first function of five predictors, among others that are noise."""
    rng = np.random.default_rng(n + p)
    x = rng.uniform(size=(n, p))
    y = 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2 + 10 * x[:, 3] + 5 * x[:, 4]
    y += rng.normal(size=n)
    if classes:
        y = np.searchsorted(np.quantile(y, np.arange(1, classes) / classes), y).astype(float)
    if shape == "gaps":
        x[rng.random(x.shape) < 0.1] = np.nan
    if shape == "counts":
        x = np.floor(10 * x)
    return x, y, {f"x{index}": column.copy() for index, column in enumerate(x.T)} | {"y": y}


def post(route, columns, classes, **options):
    request = {"formula": "C(y) ~ ." if classes else "y ~ .", **options}
    if len(columns["y"]) <= 1000:
        return Post(route, {"data": {name: column.tolist() for name, column in columns.items()}, **request})
    return upload(route, arrow(columns), **request)


def peer_forest(trees, classes, bagging=False):
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    if classes:
        return RandomForestClassifier(trees, n_jobs=-1)
    return RandomForestRegressor(trees, max_features=1.0 if bagging else 1 / 3, min_samples_leaf=5, n_jobs=-1)


def forest(n, p, trees, classes=0, shape=None, bagging=False):
    x, y, columns = friedman(n, p, classes, shape)
    ours = post("/regression/forest", columns, classes, trees=trees, max_features="all" if bagging else None)
    return ours, partial(peer_forest(trees, classes, bagging).fit, x, y)


def tree(n, p, classes=0):
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    x, y, columns = friedman(n, p, classes)
    peer = DecisionTreeClassifier() if classes else DecisionTreeRegressor()
    return post("/regression/tree", columns, classes), partial(peer.fit, x, y)


def small_tree():
    ours = post("/regression/tree", friedman(150, 5, 3)[2], 3)
    return ours, Post("/tree", ours.body)


def prediction(n, rows):
    x, y, columns = friedman(n, 20)
    fit = fit_random_forest(ForestRequest(data=Table.of(columns), formula="y ~ .", trees=100, return_model=True))
    new, _, new_columns = friedman(rows, 20)
    ours = upload("/regression/predict", arrow(new_columns), model=json.loads(b"".join(encode(fit.model))))
    return ours, partial(peer_forest(100, 0).fit(x, y).predict, new)


def depths(n, p):
    from sklearn.model_selection import GridSearchCV
    from sklearn.tree import DecisionTreeRegressor

    x, y, columns = friedman(n, p)
    search = GridSearchCV(DecisionTreeRegressor(), {"max_depth": [2, 4, 8, 16]}, cv=10, n_jobs=-1)
    return post("/regression/compare", columns, 0, depths=[2, 4, 8, 16]), partial(search.fit, x, y)


def cases():
    yield Case("Random forest, 5e4 x 20, 100 trees", PEER, partial(forest, 50_000, 20, 100), target=15)
    yield Case("Bagging, 5e4 x 20, 20 trees", PEER, partial(forest, 50_000, 20, 20, bagging=True), target=15)
    yield Case("Forest of 3 classes, 5e4 x 20, 20 trees", PEER, partial(forest, 50_000, 20, 20, 3), target=3)
    yield Case("Forest, 5e5 x 20, 4 trees", PEER, partial(forest, 500_000, 20, 4))
    yield Case("Forest with gaps, 1e4 x 12, 50 trees", PEER, partial(forest, 10_000, 12, 50, shape="gaps"))
    yield Case("Forest on counts, 1e4 x 12, 50 trees", PEER, partial(forest, 10_000, 12, 50, shape="counts"))
    yield Case("Wide forest of 2 classes, 2e3 x 500, 50 trees", PEER, partial(forest, 2000, 500, 50, 2))
    yield Case("Small forest, 150 x 5, 200 trees", PEER, partial(forest, 150, 5, 200, 3))
    yield Case("One tree of 1e5 nodes, 5e4 x 20", PEER, partial(tree, 50_000, 20), target=3)
    yield Case("One tree of 3 classes, 5e4 x 20", PEER, partial(tree, 50_000, 20, 3), target=3)
    yield Case("One tree of 2e4 nodes, 1e4 x 5", PEER, partial(tree, 10_000, 5))
    yield Case("One small tree, 150 x 5", f"glue, {PEER}", small_tree, throughput=True)
    yield Case("Predict 1e5 rows from a posted forest", PEER, partial(prediction, 20_000, 100_000), target=3)
    yield Case("Four depths by cross-validation, 5e3 x 10", PEER, partial(depths, 5000, 10))
