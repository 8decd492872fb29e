"""What is watched of a model in use: its calibration, its gains and the stability of its inputs."""

from dataclasses import dataclass, field, replace
from typing import Self

from fewest.core.arrays import Matrix
from fewest.tables.membership import Membership
from fewest.validation.agreement import Agreement, Band, Mismatch, Outcomes, mismatch
from fewest.validation.reference import Reference
from fewest.validation.stability import Shift
from fewest.validation.tested import Tested


@dataclass(frozen=True)
class Monitoring:
    mismatch: Mismatch | None = None
    overall: Agreement | None = None
    """None for more than two classes, which have no one rate."""
    gains: tuple[Band, ...] = ()
    period: str | None = None
    """The column that the periods are of."""
    periods: tuple[Agreement, ...] = ()
    subgroups: tuple[Agreement, ...] = ()
    score_shift: Shift | None = None
    """None for a run that was saved without its `Reference`."""
    column_shifts: dict[str, Shift] = field(default_factory=dict)
    seen: tuple[float, ...] = ()
    """The share of the rows that trained the model, then of those in each recalibration."""

    @classmethod
    def of(
        cls,
        tested: Tested,
        X: Matrix,
        names: list[str],
        reference: Reference | None,
        n_calibrating: int,
        periods: Membership | None,
        subgroups: Membership | None,
    ) -> Self:
        """``X`` has the tested rows of the columns ``names``."""
        found = cls(mismatch(tested, n_calibrating))
        if tested.target.n_classes <= 2:
            outcomes = Outcomes.of(tested)
            found = replace(
                found,
                overall=outcomes.whole(),
                gains=outcomes.gains(),
                period=periods.column if periods else None,
                periods=outcomes.within(periods) if periods else (),
                subgroups=outcomes.within(subgroups) if subgroups else (),
            )
        if reference is None:
            return found
        shifts = reference.columns.shifts(X, tested.weights)
        return replace(
            found,
            score_shift=reference.score_shift(tested),
            column_shifts=dict(
                sorted(zip(names, shifts, strict=True), key=lambda pair: -pair[1].psi)
            ),
            seen=tuple(sketch.share_of(X, tested.target) for sketch in reference.seen),
        )
