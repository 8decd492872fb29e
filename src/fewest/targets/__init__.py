"""The kinds of target, one file each. The rest of fewest asks a target, and does not test it."""

from fewest.metrics import Task
from fewest.targets.base import HeldOut, HeldOutSummary, Target
from fewest.targets.calibration import Decision
from fewest.targets.classes import Classes, as_logits
from fewest.targets.counts import Counts
from fewest.targets.numbers import Numbers
from fewest.targets.proportional import Proportional
from fewest.targets.survival import Survival

KINDS: dict[Task, type[Target]] = {kind.task: kind for kind in (Classes, Numbers, Survival, Counts)}

__all__ = [
    "KINDS",
    "Classes",
    "Counts",
    "Decision",
    "HeldOut",
    "HeldOutSummary",
    "Numbers",
    "Proportional",
    "Survival",
    "Target",
    "as_logits",
]
