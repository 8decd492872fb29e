import pytest

from fewest.core.errors import InputError
from fewest.tables import read_costs
from tests.tables.samples import save


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("costs.csv", "column,cost\nage,0\nblood test,12.5\n"),
        ("costs.csv", "age,0\nblood test,12.5\n"),
        ("costs.csv", "Cost;Column\n0 €;age\n12,50 €;blood test\n"),
        ("costs.csv", "age,blood test\n0,12.5\n"),
        ("costs.json", '{"age": 0, "blood test": 12.5}'),
    ],
)
def test_the_forms_of_a_file_of_costs(tmp_path, name, text):
    assert read_costs(save(tmp_path, text, name)) == {"age": 0, "blood test": 12.5}


@pytest.mark.parametrize("rows", ["mri,-1\n", "mri,\n", "mri,1\nmri,2\n"])
def test_a_bad_cost_is_named(tmp_path, rows):
    with pytest.raises(InputError, match="'mri'"):
        read_costs(save(tmp_path, "column,cost\nage,1\n" + rows))
