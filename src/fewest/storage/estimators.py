"""A user's own estimator, stored through skops so that loading imports only trusted types."""

import warnings
from collections.abc import Collection
from pathlib import Path

from fewest.core.arrays import Estimator
from fewest.core.errors import FewestWarning, InputError, cause_of, listing
from fewest.storage.migrations import MOVED

Trust = bool | str | Collection[str]
"""The names of the types that may be loaded besides skops' own list, or True for all."""


def dump_estimator(estimator: Estimator) -> bytes:
    """The bytes of ``estimator``, read back once, since skops writes more than it can read."""
    from skops import io

    try:
        data = io.dumps(estimator)
        io.loads(data, trusted=io.get_untrusted_types(data=data))
    except Exception as error:
        raise InputError(
            f"The {type(estimator).__name__} cannot be saved without pickle ({cause_of(error)}). "
            "Replace lambdas and local classes by ones that can be imported."
        ) from error
    return data


def load_estimator(data: bytes, trust: Trust, folder: Path) -> Estimator:
    from sklearn.exceptions import InconsistentVersionWarning
    from skops import io

    try:
        needed = io.get_untrusted_types(data=data)
    except Exception as error:
        raise _unreadable(folder, error) from error
    _check_trust(needed, trust, folder)
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", InconsistentVersionWarning)
            estimator = io.loads(data, trusted=needed)
    except Exception as error:
        raise _unreadable(folder, error) from error
    if old := [w.message for w in caught if isinstance(w.message, InconsistentVersionWarning)]:
        message = (
            f"The model in {folder} was saved by scikit-learn {old[0].original_sklearn_version}, "
            "and may predict differently here. Install that version, or run select again."
        )
        warnings.warn(message, FewestWarning, stacklevel=2)
    return estimator


def _check_trust(needed: list[str], trust: Trust, folder: Path) -> None:
    if trust is True:
        return
    trusted = {trust} if isinstance(trust, str) else set(trust or ())
    trusted |= {MOVED[name] for name in trusted if name in MOVED}
    if refused := [name for name in needed if name not in trusted]:
        raise InputError(
            f"The model in {folder} uses {listing(refused, most=len(refused))}, and loading those "
            "can run code. If you trust the run's author, allow them with --trust, "
            "or with trust=[...] in Python."
        )


def _unreadable(folder: Path, error: Exception) -> InputError:
    return InputError(
        f"The model in {folder} cannot be rebuilt here ({cause_of(error)}). "
        "Install the packages that it was saved with; run.json names their versions."
    )
