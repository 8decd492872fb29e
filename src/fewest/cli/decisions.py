"""The flags that set a threshold or name subgroups, for ``select`` and for saved runs."""

from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any

from fewest.cli.flag_groups import flag_group
from fewest.cli.options import ROWS, listed, option, pairs
from fewest.cli.output import show_text

if TYPE_CHECKING:
    from fewest.metrics import Metric
    from fewest.validation.summary import Validation

_PANEL = "The threshold between two classes (give one)"

By = Annotated[
    str | None, option(ROWS, "Give the figure for each site or subgroup.", metavar="COL")
]
_FLAGS: dict[str, Any] = {
    "threshold": Annotated[
        float | None, option(_PANEL, "Call a row positive from this probability.", metavar="P")
    ],
    "sensitivity": Annotated[
        float | None, option(_PANEL, "Find this share of the positives.", metavar="X")
    ],
    "specificity": Annotated[
        float | None, option(_PANEL, "Clear this share of the negatives.", metavar="X")
    ],
    "error_costs": Annotated[
        list[str] | None,
        option(_PANEL, "What a missed positive and a false alarm cost.", metavar="fn=X,fp=Y"),
    ],
}


def _keywords(error_costs: list[str] | None, **shares: float | None) -> dict[str, Any]:
    costs: dict[str, Any] = pairs(listed(error_costs), "--error-costs", "fn=5,fp=1")
    with suppress(ValueError):  # The rule refuses what is no number.
        costs = {name.strip().lower(): float(cost) for name, cost in costs.items()}
    return shares | {"error_costs": costs if error_costs else None}


sets_a_threshold = flag_group("deciding", _FLAGS, _keywords)


def show_subgroups(validation: "Validation", metric: "Metric") -> None:
    from fewest.record.validation import subgroup_lines

    show_text("\n".join(subgroup_lines(validation, metric)))
