import json
from dataclasses import dataclass

import numpy as np

from fewest.core.arrays import Floats, Ints
from fewest.core.plain import from_plain, to_plain


@dataclass
class Sample:
    values: Floats
    rows: Ints | None
    kinds: dict[int, str]
    loss: float


def test_arrays_survive_json_exactly():
    sample = Sample(
        np.array([[0.1, np.nan], [1e-300, 3]]).T, np.arange(3), {2: "date"}, np.float64(2)
    )
    back = from_plain(Sample, json.loads(json.dumps(to_plain(sample))))
    np.testing.assert_array_equal(back.values, sample.values)
    assert (back.rows.tolist(), back.kinds, back.loss) == ([0, 1, 2], {2: "date"}, 2)
