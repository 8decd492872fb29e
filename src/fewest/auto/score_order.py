"""Forward search around Cox or Poisson regression, by score tests of all candidates at once."""

import numpy as np

from fewest.auto.designs import Designs
from fewest.auto.shortlist import Shortlist
from fewest.core.arrays import Floats, Ints
from fewest.models.preparation import Style
from fewest.stats.proportional import ScoreTests, newton_fit
from fewest.targets import Proportional

_PENALTY = 5.0
"""On standardised columns, a prior that is worth so many events. It keeps every fit finite."""
_ROWS_A_STEP, _MOST_STEPS = 3, 30


def by_score_tests(designs: Designs, style: Style, wanted: Ints) -> Ints:
    """The kept units, then those of ``wanted`` that in turn add the most to the fit."""
    response, space = designs.data.response, designs.config.constraints.space
    assert isinstance(response, Proportional)
    shortlist = Shortlist.of(designs[style], space, wanted)
    pieces, sets = shortlist.pieces, response.risk_sets(designs.weights)
    columns = sets.arranged((shortlist.X - shortlist.X.mean(axis=0)).T)
    costs = shortlist.space.costs if space.budget is not None else None
    # The best of several pieces is large by luck alone.
    luck, dispersion = 2 * np.log(pieces.widths), response.dispersion(designs.weights)
    chosen = list(shortlist.space.kept)
    coefficients: Floats = np.zeros(0)
    steps = int(np.clip(response.worth() // _ROWS_A_STEP, 5, _MOST_STEPS))
    for _ in range(min(steps, shortlist.space.max_size - len(chosen))):
        parent = columns[np.concatenate([np.empty(0, np.intp), *(pieces[each] for each in chosen)])]
        start = np.append(coefficients, np.zeros(len(parent) - len(coefficients)))
        coefficients = newton_fit(sets, parent, _PENALTY, start, tolerance=0.5).coefficients
        tests = ScoreTests.at(sets.at(coefficients @ parent), parent, columns, _PENALTY)
        gains = shortlist.by_unit(np.maximum, tests.statistics) - luck * dispersion
        gains = gains if costs is None else gains / np.maximum(costs, 1e-12)
        gains[chosen] = -np.inf
        chosen.append(int(gains.argmax()))
    return shortlist.units[chosen]
