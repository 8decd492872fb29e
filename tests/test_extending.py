"""A new metric is one entry, and a new model one file and one line."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import fewest

METRIC = """
    Metric.mean_of(
        "cubed", "mean cubed miss", "value", lambda y, said: abs(said - y) ** 3,
        meaning="The mean of the cubed misses.", unit="target",
    ),"""

MODEL = """
import msgspec
import numpy as np

from fewest.core.arrays import Floats
from fewest.models.base import Family, Pipeline


class SumModel(msgspec.Struct, frozen=True, tag="sum"):
    line: Floats

    def outputs(self, X):
        return np.polyval(self.line, X.sum(axis=1))[None, :, None]


class EqualWeights(Family):
    name, title, settings = "equal", "equal weights", [{}]
    model, tasks = SumModel, ("regression",)

    @classmethod
    def offers(cls, shape, effort):
        yield Pipeline(shape.plain, cls()), False

    def fit(self, training, settings):
        return SumModel(np.polyfit(training.X.sum(axis=1), training.target, 1))
"""

PROGRAM = """
import numpy as np, fewest
random = np.random.default_rng(0)
X = random.normal(size=(120, 6))
y = X[:, 1] + X[:, 4] + 0.1 * random.normal(size=120)
fewest.select(X, y, models="equal", metric="cubed", effort="quick", out="run")
result = fewest.load("run")
print(sorted(result.features), result.model.name, result.estimate.high < result.baseline / 20)
print(np.abs(result.predict(X) - y).mean() < 0.2)
"""


def add_after(path, line, text):
    source = path.read_text()
    assert source.count(line) == 1
    path.write_text(source.replace(line, line + text))


def test_a_new_metric_and_a_new_model_run_through_to_the_report(tmp_path):
    package = tmp_path / "fewest"
    shutil.copytree(Path(fewest.__file__).parent, package)
    add_after(package / "metrics/registry.py", "_FOR_NUMBERS = (", METRIC)
    add_after(package / "models/registry.py", "_PLACES = (", '"equal:EqualWeights",')
    (package / "models/equal.py").write_text(MODEL)
    line, environment = [sys.executable, "-c", PROGRAM], {**os.environ, "PYTHONPATH": str(tmp_path)}
    done = subprocess.run(line, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.stdout == "['x1', 'x4'] equal True\nTrue\n", done.stderr
    report = (tmp_path / "run/report.html").read_text()
    assert all(text in report for text in ("equal weights", "mean cubed miss", "the cubed misses"))
