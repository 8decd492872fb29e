"""The keywords of `select`, which are also the flags of ``fewest select``."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields
from numbers import Integral
from os import PathLike
from typing import Any

from fewest.core.columns import Columns
from fewest.core.errors import InputError, unknown
from fewest.core.files import expanded
from fewest.core.progress import Callback
from fewest.tables import ReadOptions, Schema, Table
from fewest.targets.thresholds import ThresholdRule

ASSESSMENTS = ("auto", "nested", "bbc", "holdout", "none")
ABOUT_ROWS = (
    "target",
    "labels",
    "group",
    "time",
    "weight",
    "event",
    "entry",
    "exposure",
    "by",
    "folds",
)
_HOW_TO_RUN = ("jobs", "scheduler", "dry_run", "out", "overwrite", "resume", "callback", "verbose")
_KNOWN_ELSEWHERE_AS = {
    "y": "target",
    "scoring": "metric",
    "estimator": "models",
    "n_features": "max_features",
    "sample_weight": "weight",
    "random_state": "seed",
}


@dataclass(frozen=True, kw_only=True)
class Options:
    """What a user asked for, as it was given. `fewest.select` documents each field."""

    target: Any = None
    labels: Any = None
    task: str | None = None
    positive: Any = None
    event: Any = None
    entry: Any = None
    horizon: float | None = None
    exposure: Any = None
    metric: Any = None
    models: Any = None
    search: Any = None
    max_features: int | None = None
    sizes: Any = None
    size_rule: str = "auto"
    tolerance: float | None = None
    tune: str = "joint"
    keep: Columns | None = None
    drop: Columns | None = None
    adjust: Columns | None = None
    bundle: Any = None
    costs: Any = None
    budget: float | None = None
    monotone: Mapping[Any, Any] | None = None
    points: Mapping[str, float] | None = None
    group: Any = None
    time: Any = None
    weight: Any = None
    by: Any = None
    threshold: float | None = None
    sensitivity: float | None = None
    specificity: float | None = None
    error_costs: Mapping[str, float] | None = None
    cv: Any = None
    folds: Any = None
    assess: str = "auto"
    effort: str = "normal"
    seed: int = 0
    time_limit: float | str | None = None
    max_evaluations: int | None = None
    jobs: int = 1
    scheduler: Any = None
    dry_run: bool = False
    out: str | PathLike[str] | None = None
    overwrite: bool = False
    resume: bool = False
    callback: Callback | None = None
    verbose: bool = False
    reading: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        read_options(self.reading, besides=_DEFAULTS)
        if self.assess not in ASSESSMENTS:
            raise unknown("assessment", self.assess, ASSESSMENTS)
        if self.assess == "bbc" and (self.size_rule, self.tune) != ("auto", "joint"):
            raise InputError(
                "--assess bbc takes the best of a fixed list of candidates. "
                "Leave out --size-rule and --tune, or use --assess nested."
            )
        if self.assess == "bbc" and not (self.tolerance is None and self.adjust is None):
            raise InputError("--assess bbc has no use for --tolerance or --adjust. Use nested.")
        if self.by is not None and self.assess in ("none", "bbc"):
            raise InputError(f"--by needs outer folds. Leave out --assess {self.assess}.")
        _ = self.rule
        if self.assess not in ("auto", "nested") and not (self.cv is None and self.folds is None):
            raise InputError(
                f"--assess {self.assess} has no use for your own folds. Leave one out."
            )
        if self.resume and self.out is None:
            raise InputError("--resume continues the run in a folder. Name the folder with --out.")
        for name, value in (("seed", self.seed), ("max_evaluations", self.max_evaluations or 0)):
            if not isinstance(value, Integral):
                raise InputError(f"{name} is {value!r}. Use a whole number.")

    @property
    def rule(self) -> ThresholdRule | None:
        ways = self.threshold, self.sensitivity, self.specificity, self.error_costs
        return ThresholdRule.checked(*ways)

    def deciding(self) -> dict[str, Any]:
        """The options on which the answer depends."""
        return {name: getattr(self, name) for name in _DEFAULTS if name not in _HOW_TO_RUN}

    def spelled(self) -> dict[str, str]:
        """The deciding options that differ from their defaults, each as Python."""
        changed = {
            name: value
            for name, value in self.deciding().items()
            if type(value) is not type(_DEFAULTS[name]) or value != _DEFAULTS[name]
        }
        return {name: _spell(name, value) for name, value in {**changed, **self.reading}.items()}

    def as_call(self, data: Any) -> str:
        keywords = (f"{name}={value}" for name, value in self.spelled().items())
        return f"fewest.select({', '.join([_spell('data', data), *keywords])})"


_DEFAULTS = {each.name: each.default for each in fields(Options) if each.name != "reading"}


def read_options(given: Mapping[str, Any], besides: Collection[str] = ()) -> ReadOptions:
    """The keywords that say how to read a file. A mistyped one may have meant one ``besides``."""
    known = [each.name for each in fields(ReadOptions)]
    for name in given:
        if name in known:
            continue
        if (ours := _KNOWN_ELSEWHERE_AS.get(name, "")) in besides:
            raise InputError(f"There is no option {name!r}. Did you mean {ours!r}?")
        raise unknown("option", name, [*besides, *known])
    return ReadOptions(**given)


def read_later(schema: Schema, data: Any, reading: Mapping[str, Any], labels: Any = None) -> Table:
    """New rows for a model. The ``labels`` that are joined to them may be among ``reading``."""
    given = dict(reading)
    labels = given.pop("labels", labels)
    return schema.read(data, read_options(given), labels)


def _spell(name: str, value: Any) -> str:
    """Python for a value. The rows' own values stay out of the record, and go by a name."""
    if isinstance(value, PathLike):
        value = str(value)
    if isinstance(value, str | int):
        return repr(value)
    is_files = name == "labels" and isinstance(value, list | tuple)
    if is_files and value and all(isinstance(item, str | PathLike) for item in value):
        with suppress(OSError, ValueError):  # Or else they are the labels themselves.
            if all(expanded(item).is_file() for item in value):
                return repr([str(item) for item in value])
    if name == "metric" and callable(value) and hasattr(value, "__name__"):
        return value.__name__
    is_listed = name == "cv" and not hasattr(value, "split")
    return name if is_listed or name in ("data", *ABOUT_ROWS) else " ".join(repr(value).split())
