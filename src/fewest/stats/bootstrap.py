"""Efron's corrections for the pessimism of the out-of-bag loss."""

from math import isfinite

from fewest.core.errors import InputError


def point_632(training: float, out_of_bag: float, no_information: float | None = None) -> float:
    """The .632 estimate of a loss or, given the no-information loss, the .632+ estimate.

    A resample holds only 63.2% of the distinct rows, so the out-of-bag loss is too high. Both
    rules mix in the training loss; .632+ mixes in less as the model overfits more.

    Examples
    --------
    >>> round(point_632(0.05, 0.3), 4), round(point_632(0.05, 0.3, 0.5), 4)
    (0.208, 0.2486)
    """
    if not all(isfinite(loss) for loss in (training, out_of_bag, no_information or 0)):
        raise InputError("The .632 rules need finite losses.")
    overfitting = 0.0
    if no_information is not None:
        out_of_bag = min(out_of_bag, no_information)
        if out_of_bag > training:
            overfitting = (out_of_bag - training) / (no_information - training)
    weight = 0.632 / (1 - 0.368 * overfitting)
    return (1 - weight) * training + weight * out_of_bag
