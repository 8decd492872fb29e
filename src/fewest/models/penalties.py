"""How a likelihood's penalty gives way to the rows."""

_EVENTS_A_TERM = 100


def fading(n_events: float, n_terms: int) -> float:
    """The factor on a penalty, which is 1 up to a hundred events, or rarer rows, for each term.

    Beyond that a penalty gains nothing, and a sample of held-out rows cannot tell a harmful one
    from none. It would bias the ratios of correlated columns by several standard errors.

    >>> fading(150, 3), fading(1200, 3)
    (1.0, 0.0625)
    """
    return min(_EVENTS_A_TERM * max(n_terms, 1) / max(n_events, 1), 1.0) ** 2
