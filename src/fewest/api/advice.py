"""What a reader should know of the chosen list of columns itself."""

from collections.abc import Iterator

from fewest.auto.config import FEW
from fewest.core.errors import Notice
from fewest.record import Record
from fewest.record.wording import figure

_UNSTABLE_BELOW = 0.5


def list_notices(record: Record) -> Iterator[Notice]:
    evidence = record.evidence
    stability = evidence.stability if evidence and record.features else None
    is_all_core = set(record.features) <= {*(record.core or ()), *record.kept}
    if stability is not None and stability < _UNSTABLE_BELOW and not is_all_core:
        which = "Beyond the core and its substitutes, the" if record.core else "The"
        yield Notice(
            "unstable-selection",
            f"{which} list of columns changes from fold to fold (stability {stability:.2f}, where "
            "1 is no change). The estimate allows for that.",
        )


def length_notices(record: Record) -> Iterator[Notice]:
    evidence = record.evidence
    small = [each for each in record.sizes if 0 < len(each.features) <= FEW]
    if small and len(record.features) > FEW and record.provenance.size_rule == "auto":
        other, price = small[-1], ""
        if evidence and other.evidence:
            own, theirs = (
                figure(each.estimate.value, record.metric) for each in (evidence, other.evidence)
            )
            price = f", at an estimated {record.metric.title} of {theirs} in place of {own}"
        yield Notice(
            "many-columns",
            f"{len(record.features):,} columns were kept, since fewer did worse in the search. "
            f"--size {other.size} gives a model with {len(other.features)}{price}.",
        )
