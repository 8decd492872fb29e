"""The built-in families of models. A new one is a file, and a line here."""

from functools import reduce
from operator import or_
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from fewest.core.errors import InputError, unknown
from fewest.models.base import Family
from fewest.models.custom import CustomModel
from fewest.targets import KINDS, Target

# From the simplest to the most flexible, since a tie goes to the earlier.
_PLACES = (
    "linear:Ridge",
    "logistic:Logistic",
    "proportional:Cox",
    "proportional:Poisson",
    "scorecard:Scorecard",
    "linear:Discriminant",
    "linear:NaiveBayes",
    "linear:Polynomial",
    "neighbours:Neighbours",
    "kernel:KernelRidge",
    "trees:Tree",
    "trees:Forest",
    "trees:Boosting",
    "average:Average",
)
FAMILIES: list[type[Family]] = [resolve_name(f"fewest.models.{place}") for place in _PLACES]
MODELS = tuple(family.name for family in FAMILIES)

if TYPE_CHECKING:
    from fewest.models.base import Model as AnyModel
else:
    AnyModel = reduce(or_, (family.model for family in FAMILIES), CustomModel)
    """Every form in which a fitted model is saved."""


def get_family(name: str, target: Target) -> type[Family]:
    """The family of this name, which must serve the kind of target."""
    found = next((each for each in FAMILIES if name.lower() in (each.name, *each.aliases)), None)
    if found is None:
        raise unknown("model", name, MODELS)
    if target.task not in found.tasks:
        served = " and ".join(KINDS[task].plural for task in found.tasks)
        suitable = ", ".join(each.name for each in FAMILIES if target.task in each.tasks)
        raise InputError(
            f"The model {name!r} is for {served}. For {target.plural}, use {suitable}."
        )
    found.check_suits(target)
    return found
