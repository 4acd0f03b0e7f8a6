"""A single tree, checked against searches by brute force."""

import itertools
import math

import numpy as np
import pytest

from tests.support import close, pitfall, warned

TREE = "/regression/tree"


def impurity(y, criterion):
    if criterion == "squared_error":
        return np.var(y)
    shares = np.unique(y, return_counts=True)[1] / len(y)
    return 1 - shares @ shares if criterion == "gini" else -shares @ np.log2(shares)


def gain(y, left, criterion):
    return impurity(y, criterion) - sum(side.mean() * impurity(y[side], criterion) for side in (left, ~left))


def every_split(cells):
    present = sorted({cell for cell in cells if cell is not None})
    if present and isinstance(present[0], str):
        sets = itertools.chain(*(itertools.combinations(present, size) for size in range(len(present) + 1)))
    else:
        sets = (present[:size] for size in range(len(present) + 1))
    for chosen, missing in itertools.product(sets, ([], [None])):
        yield np.array([cell in [*chosen, *missing] for cell in cells])


def best_gain(cells, y, criterion, min_leaf=1):
    allowed = (left for left in every_split(cells) if min_leaf <= left.sum() <= len(y) - min_leaf)
    return max((gain(y, left, criterion) for left in allowed), default=-math.inf)


def goes_left(node, cell):
    if cell is None:
        return node["missing"] == "left"
    return cell in node["levels"] if node["threshold"] is None else cell <= node["threshold"]


def mixed_data(seed, n, classes):
    rng = np.random.default_rng(seed)
    x, tied, code = rng.normal(size=n), rng.integers(0, 4, n), rng.integers(0, 5, n)
    signal = x + tied % 2 + code % 3 + rng.normal(size=n)
    columns = {"x": x.tolist(), "tied": tied.tolist(), "g": [f"g{one}" for one in code]}
    data = {name: [None if rng.random() < 0.15 else cell for cell in cells] for name, cells in columns.items()}
    y = np.array([f"c{int(value) % classes}" for value in signal]) if classes else signal
    return data, y


@pytest.mark.parametrize("min_leaf", [1, 4])
@pytest.mark.parametrize(("criterion", "classes"), [("squared_error", 0), ("gini", 2), ("gini", 4), ("entropy", 3)])
def test_every_split_is_the_best_there_is(api, criterion, classes, min_leaf):
    data, y = mixed_data(classes + min_leaf, 50, classes)
    body = {"formula": "y ~ .", "criterion": criterion, "min_leaf": min_leaf, "return_residuals": True}
    fit = api.post(TREE, data=data | {"y": y.tolist()}, **body)
    roots = {name: best_gain(cells, y, criterion, min_leaf) for name, cells in data.items()}
    assert {row["feature"]: row["gain"] for row in fit["root_splits"]} == pytest.approx(roots)

    waiting, gains = [(0, np.arange(len(y)))], dict.fromkeys(data, 0)
    while waiting:
        index, rows = waiting.pop()
        node = fit["nodes"][index]
        assert (node["n"], node["impurity"]) == pytest.approx((len(rows), impurity(y[rows], criterion)))
        best = max(best_gain([cells[row] for row in rows], y[rows], criterion, min_leaf) for cells in data.values())
        if node["feature"] is None:
            assert node["impurity"] == 0 or best == -math.inf
            assert {fit["fitted"][row] for row in rows} == {node["prediction"]}
            continue
        left = np.array([goes_left(node, data[node["feature"]][row]) for row in rows])
        assert gain(y[rows], left, criterion) == pytest.approx(best)
        gains[node["feature"]] += len(rows) * best
        waiting += [(node["left"], rows[left]), (node["right"], rows[~left])]
    assert fit["importances"] == pytest.approx({name: total / sum(gains.values()) for name, total in gains.items()})


@pytest.mark.parametrize("name", ["tree-float32-features", "tree-target-scale"])
def test_splits_keep_double_precision(api, name):
    given, right = pitfall(name)
    root = api.post(TREE, **given, formula="y ~ .")["nodes"][0]
    assert right["threshold_between"][0] <= root["threshold"] < right["threshold_between"][1]


@pytest.mark.parametrize(("offset", "unit"), [(0, 1e-300), (0, 1e300), (2.0**52, 1), (1, 2.0**-52), (0, 5e-324)])
def test_units_and_offsets_change_nothing(api, offset, unit):
    x, y = np.arange(12), np.array([3, 1, 2, 2, 9, 8, 9, 7, 4, 4, 5, 0])
    plain = api.post(TREE, data={"x": x.tolist(), "y": y.tolist()}, formula="y ~ x")
    data = {"x": (offset + unit * x).tolist(), "y": (offset + unit * y).tolist()}
    moved = api.post(TREE, data=data, formula="y ~ x", predict=data)
    assert [node["n"] for node in moved["nodes"]] == [node["n"] for node in plain["nodes"]]
    assert moved["predictions"]["estimate"] == data["y"]


def test_many_levels_and_classes_are_grouped(api):
    code = np.random.default_rng(1).integers(0, 300, 6000)
    data = {"g": [f"g{one}" for one in code], "y": [f"c{one % 8}" for one in code]}
    fit = api.post(TREE, data=data, formula="y ~ g", criterion="entropy")
    assert (fit["accuracy"], len(fit["nodes"])) == (1, 15)
    assert fit["root_splits"][0]["gain"] > 0.98


def test_a_gain_of_nothing_may_lead_somewhere(api):
    data = {"a": [0, 0, 1, 1] * 3, "b": ["u", "v"] * 6, "y": [0, 1, 1, 0] * 3}
    assert api.post(TREE, data=data, formula="C(y) ~ .")["accuracy"] == 1
    assert api.post(TREE, data=data, formula="y ~ .")["rmse"] == 0
    assert api.post(TREE, data=data, formula="y ~ .", min_gain=1e-9)["depth"] == 0


def test_stopping(api):
    data = {"x": [1, 2, 3, 4], "y": [0, 1, 10, 11]}  # gains of 25, and then 0.25
    assert [api.post(TREE, data=data, formula="y ~ x", min_gain=one)["depth"] for one in (0.25, 1, 26)] == [2, 1, 0]
    stump = api.post(TREE, data=data, formula="y ~ x", max_depth=0)
    assert (stump["rules"], stump["root_splits"][0]["gain"]) == ("y = 5.5 (n = 4)", close(25))


def test_a_degenerate_tree_stays_shallow_enough(api):
    fit = api.post(TREE, data={"x": list(range(5000)), "y": ["a", "b"] * 2500}, formula="y ~ x")
    assert fit["accuracy"] == 1
    assert 256 < fit["depth"] < 400
    assert warned(fit) == {"approximate"}


def test_nor_does_a_large_tie_let_it_deepen(api):
    data = {"x": [0] * 20_000 + list(range(1, 2001)), "y": [0] * 20_000 + [(-1) ** row * row for row in range(2000)]}
    assert 256 < api.post(TREE, data=data, formula="y ~ x")["depth"] < 400


def test_what_the_fit_never_saw_goes_with_the_majority(api):
    y, new = [1, 1, 5, 5, 5], {"x": [None, 9], "g": [None, "z"]}
    for data in ({"x": [1, 2, 3, 4, 5]}, {"x": [5, 4, 3, 2, 1]}, {"g": list("aabbb")}, {"g": list("bbaaa")}):
        predictions = api.post(TREE, data=data | {"y": y}, formula="y ~ .", predict=new)["predictions"]
        assert predictions["estimate"][0] == 5
        assert ("unseen_level" if "g" in data else "extrapolation") in warned(predictions)
    assert predictions["estimate"] == [5, 5]


@pytest.mark.parametrize("levels", [3, 63, 64, 65, 150])
def test_new_rows_follow_the_nodes(api, levels):
    def rows(n, codes):
        x, g = rng.normal(size=n).tolist(), [f"g{code}" for code in rng.permutation(n) % codes]
        return {name: [None if rng.random() < 0.05 else cell for cell in cells] for name, cells in [("g", g), ("x", x)]}

    rng = np.random.default_rng(levels)
    data, new = rows(900, levels) | {"y": rng.normal(size=900).tolist()}, rows(403, levels + 1)
    fit = api.post(TREE, data=data, formula="y ~ g + x", predict=new, min_leaf=3)
    for row, estimate in enumerate(fit["predictions"]["estimate"]):
        node = fit["nodes"][0]
        while node["feature"]:
            node = fit["nodes"][node["left" if goes_left(node, new[node["feature"]][row]) else "right"]]
        assert estimate == node["prediction"]


def test_rules(api):
    data = {"x": [0.1, 0.2, 0.1, 0.2, None, 0.2], "g": list("aabbbb"), "y": [0, 0, 10, 12, 19, 12]}
    assert api.post(TREE, data=data, formula="y ~ .")["rules"].splitlines() == [
        "g in ('a'): y = 0 (n = 2)",
        "g not in ('a')",
        "|  x is not missing",
        "|  |  x <= 0.15: y = 10 (n = 1)",
        "|  |  x > 0.15 or missing: y = 12 (n = 2)",
        "|  x is missing: y = 19 (n = 1)",
    ]
    dated = api.post(TREE, data={"day": ["2024-01-01", "2024-01-03"], "y": ["a", "b"]}, formula="y ~ day")
    assert dated["rules"].startswith("day <= 2024-01-02: y = 'a'")


def test_expressions_and_rows_without_a_response(api):
    data = {"x": [1, 10, None, 100, 5], "k": [1, 2, 1, 2, 1], "y": [1, 10, 100, 1000, None]}
    fit = api.post(TREE, data=data, formula="log10(y) ~ log(x) + C(k)", predict=data)
    assert (fit["n"], warned(fit), set(fit["importances"])) == (4, {"rows_dropped"}, {"log(x)", "k"})
    assert fit["predictions"]["back_transformed"]["median"][:4] == close([1, 10, 100, 1000])


def test_identifiers(api):
    data = {"id": [f"r{row}" for row in range(40)], "x": list(range(40)), "y": [0] * 20 + [1] * 20}
    fit = api.post(TREE, data=data, formula="y ~ .")
    assert (list(fit["importances"]), warned(fit)) == (["x"], {"identifier"})
    for formula in ("y ~ id", "id ~ x"):
        assert "identifier" in api.refused(TREE, data=data, formula=formula)["detail"]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({"formula": "y ~ x", "criterion": "gini"}, "C()"),
        ({"formula": "C(y) ~ x", "criterion": "squared_error"}, "gini"),
        ({"formula": "y ~ 1"}, "predictor"),
        ({"formula": "y ~ log(x)"}, "row 1"),
        ({"formula": "y ~ x", "predict": {"x": ["a"]}}, "numbers"),
    ],
)
def test_refusals(api, body, words):
    assert words in api.refused(TREE, data={"x": [0, 1], "y": [1, 2]}, **body)["detail"]


def test_nodes_as_csv(api):
    reply = api.http.post(f"{TREE}?format=csv", json={"data": {"g": ["a", "b"], "y": [1, 2]}, "formula": "y ~ g"})
    assert [line.split(",")[-1] for line in reply.text.splitlines()] == ['"prediction"', "1.5", "1", "2"]


@pytest.mark.parametrize("classes", [0, 3])
def test_depths_score_as_separate_trees_would(api, classes):
    data, y = mixed_data(7, 24, classes)
    data["y"], depths = y.tolist(), [0, 2, 30]
    result = api.post("/regression/compare", data=data, formula="y ~ .", depths=depths, folds=24, predict=data)
    for depth, candidate in zip(depths, result["candidates"], strict=True):
        body, held_out = {"formula": "y ~ .", "max_depth": depth}, []
        for row in range(24):
            rest = {name: cells[:row] + cells[row + 1 :] for name, cells in data.items()}
            predictions = api.post(TREE, data=rest, predict=data, **body)["predictions"]
            held_out.append(predictions["label" if classes else "estimate"][row])
        own = api.post(TREE, data=data, predict=data, **body)
        if classes:
            expected = {"accuracy": own["accuracy"], "cv_accuracy": np.mean(y == held_out)}
        else:
            expected = {"rss": 24 * own["rmse"] ** 2, "cv_rmse": np.sqrt(np.mean((y - held_out) ** 2))}
        assert {name: candidate[name] for name in expected} == pytest.approx(expected)
        if depth == depths[result["best"]]:
            assert (result["model"], result["predictions"]) == (own["model"], own["predictions"])
    for clash in ({"degrees": [1]}, {"criterion": "bic"}, {"formula": None}):
        api.refused("/regression/compare", **{"data": data, "formula": "y ~ .", "depths": depths} | clash)


def test_a_category_that_one_group_lacks_may_be_given_in_new_rows(api):
    data = {"site": list("aabb"), "soil": [None, None, "clay", "sand"], "y": [1, 3, 5, 7]}
    groups = api.post(TREE, data=data, formula="y ~ .", by="site", predict={"soil": ["sand"]})["groups"]
    assert [one["result"]["predictions"]["estimate"] for one in groups] == [[2], [7]]
