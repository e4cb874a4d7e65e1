"""Records what SciPy, scikit-learn and krippendorff give for seeded ratings, for the tests of `stats agree`.

pip install scipy scikit-learn krippendorff && python3 scripts/record-agreement.py > testdata/agreement.json
"""

import json
from importlib.metadata import version
from itertools import combinations

import krippendorff
import numpy as np
from scipy import stats
from sklearn import metrics
from sklearn.preprocessing import MultiLabelBinarizer

rng = np.random.default_rng(1)


def correlations(x, y):
    return dict(pearson=stats.pearsonr(x, y)[0], spearman=stats.spearmanr(x, y)[0], kendall=stats.kendalltau(x, y)[0])


def on_scale(x, y):
    steps = list(range(min(x + y), max(x + y) + 1))
    kappa = metrics.cohen_kappa_score(x, y, labels=steps, weights="quadratic")
    return dict(**correlations(x, y), accuracy=metrics.accuracy_score(x, y), kappa_quadratic=kappa)


def choices(x, y):
    return dict(accuracy=metrics.accuracy_score(x, y), kappa=metrics.cohen_kappa_score(x, y))


def sets(x, y):
    x, y = map(MultiLabelBinarizer().fit(x + y).transform, (x, y))
    f1 = {f"f1_{average}": metrics.f1_score(x, y, average=average) for average in ("micro", "macro")}
    return dict(**f1, jaccard=metrics.jaccard_score(x, y, average="samples", zero_division=0))


def case(columns, gaps, of_pair, levels):
    columns = [[None if rng.uniform() < gaps else value for value in column] for column in columns]
    rows = []
    for (a, x), (b, y) in combinations(enumerate(columns), 2):
        x, y = map(list, zip(*[pair for pair in zip(x, y) if None not in pair]))
        rows += [dict(statistic=name, a=a, b=b, value=value, n=len(x)) for name, value in of_pair(x, y).items()]
    for level in levels:
        names = sorted({value for column in columns for value in column} - {None})
        code = names.index if level == "nominal" else float
        data = [[np.nan if value is None else code(value) for value in column] for column in columns]
        n = int((np.isfinite(data).sum(axis=0) > 1).sum())
        rows.append(dict(statistic=f"alpha_{level}", value=krippendorff.alpha(data, level_of_measurement=level), n=n))
    return dict(columns=columns, rows=rows)


def numbers(n, raters, decimals, gaps, offset=0, sign=1):
    truth = rng.normal(size=n)
    columns = [(offset + truth * sign**i + rng.normal(0, 0.7, n)).round(decimals).tolist() for i in range(raters)]
    return case(columns, gaps, correlations, ["interval"])


def steps(n, raters, scale, gaps):
    truth = rng.integers(len(scale), size=n)
    places = [np.clip(truth + rng.integers(-1, 2, n), 0, len(scale) - 1) for _ in range(raters)]
    return case([[scale[i] for i in own] for own in places], gaps, on_scale, ["interval", "ordinal"])


def names(n, raters, options, gaps):
    truth = rng.choice(options, n)
    columns = [np.where(rng.uniform(size=n) < 0.6, truth, rng.choice(options, n)).tolist() for _ in range(raters)]
    return case(columns, gaps, choices, ["nominal"])


def labels(n, options, gaps):
    truth = rng.uniform(size=(n, len(options))) < 0.3
    sides = [truth ^ (rng.uniform(size=truth.shape) < 0.15) for _ in range(2)]
    return case([[np.array(options)[row].tolist() for row in side] for side in sides], gaps, sets, [])


cases = [
    numbers(3, 2, 3, 0),
    numbers(40, 2, 4, 0, sign=-1),
    numbers(90, 3, 1, 0.2),
    numbers(50, 2, 2, 0.1, offset=100_000),
    steps(12, 2, [1, 2, 3, 4, 5], 0),
    steps(60, 4, [1, 2, 3, 4, 5], 0.3),
    steps(50, 3, [1, 2, 5, 9, 10], 0.1),
    steps(30, 2, [-2, -1, 0, 2], 0),
    steps(30, 2, [0, 1], 0),
    names(25, 2, ["yes", "no"], 0),
    names(70, 4, ["A", "B", "tie"], 0.3),
    labels(40, ["clipped", "contrast", "overlap"], 0),
    labels(25, ["a", "b", "c", "d", "e", "f"], 0.15),
]
recorded_with = {name: version(name) for name in ("scipy", "scikit-learn", "krippendorff")}
print(f'{{"recorded_with": {json.dumps(recorded_with)}, "cases": [\n' + ",\n".join(map(json.dumps, cases)) + "\n]}")
