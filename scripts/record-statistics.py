"""Records what SciPy, scikit-learn and statsmodels give for seeded cases, for the tests of lib/stats.

pip install scipy scikit-learn statsmodels && python3 scripts/record-statistics.py > testdata/statistics.json
"""

import json

import numpy as np
import scipy
import sklearn
import statsmodels
from scipy import stats
from sklearn import metrics
from sklearn.calibration import calibration_curve
from statsmodels.stats.multitest import multipletests

rng = np.random.default_rng(1)


def description(n):
    values = rng.uniform(0, 100, n).round(3)
    q1, q2, q3 = np.percentile(values, [25, 50, 75])
    expected = dict(q1=q1, q2=q2, q3=q3, min=values.min(), max=values.max(), mean=values.mean(), std=values.std())
    return dict(values=values.tolist(), expected=expected)


def holm(n):
    p = (rng.uniform(size=n) ** 4).round(4)
    return dict(p=p.tolist(), adjusted=multipletests(p, method="holm")[1].tolist())


def sign_flip(n):
    differences = rng.normal(0.6, 1, n).round(1)
    test = stats.permutation_test((differences,), np.sum, permutation_type="samples", n_resamples=np.inf)
    return dict(differences=differences.tolist(), p=test.pvalue)


def verdicts(n, classes, shares, positive):
    labels = rng.choice(classes, n, p=shares)
    confidences = rng.integers(1, 1000, n) / 1000 + 0.0005
    answers = np.where(rng.uniform(size=n) < 0.3 + 0.6 * confidences, labels, rng.choice([*classes, "unknown"], n))
    accuracy, confidence = calibration_curve(labels == answers, confidences, n_bins=10)
    sizes = np.histogram(confidences, np.linspace(0, 1, 11))[0]
    scored = [positive] if positive else sorted(set(labels))
    measures = dict(
        accuracy=metrics.accuracy_score,
        balanced_accuracy=metrics.balanced_accuracy_score,
        f1=lambda *pair: metrics.f1_score(*pair, labels=scored, average="macro"),
        kappa=metrics.cohen_kappa_score,
    )
    expected = {name: measure(labels, answers) for name, measure in measures.items()}
    expected["calibration_error"] = np.average(abs(accuracy - confidence), weights=sizes[sizes > 0])
    return dict(
        labels=labels.tolist(),
        answers=answers.tolist(),
        confidences=confidences.round(4).tolist(),
        positive=positive,
        expected=expected,
    )


COUNTS = [(0, 1), (1, 1), (0, 20), (3, 7), (20, 20), (81, 263), (999, 1000), (123456, 200000)]
DISCORDANT = [(0, 1), (0, 6), (3, 4), (5, 5), (2, 12), (40, 21), (300, 420), (49500, 50500)]
cases = dict(
    recorded_with={package.__name__: package.__version__ for package in (np, scipy, sklearn, statsmodels)},
    descriptions=[description(n) for n in (1, 2, 7, 30, 300)],
    wilson=[dict(k=k, n=n, ci=list(stats.binomtest(k, n).proportion_ci(method="wilson"))) for k, n in COUNTS],
    mcnemar=[dict(a=a, b=b, p=stats.binomtest(a, a + b).pvalue) for a, b in DISCORDANT],
    t95=[dict(df=df, t=stats.t.ppf(0.975, df)) for df in (1, 2, 5, 29, 499, 10000, 199999)],
    holm=[holm(n) for n in (1, 3, 12, 40)],
    sign_flip=[sign_flip(n) for n in (2, 5, 9, 13)],
    verdicts=[
        verdicts(12, ["yes", "no"], [0.5, 0.5], "yes"),
        verdicts(150, ["yes", "no"], [0.85, 0.15], "yes"),
        verdicts(60, ["yes", "no"], [0.6, 0.4], "no"),
        verdicts(120, ["a", "b", "tie"], [0.5, 0.3, 0.2], None),
    ],
)
print("{\n" + ",\n".join(f"{json.dumps(name)}: {json.dumps(case)}" for name, case in cases.items()) + "\n}")
