"""Reading, typing and auditing tables.

``read_table`` gives a ``Table`` of cells, and ``build_study`` turns it into numbers to learn from.
The study's ``Schema`` reads later tables in the same way. Names outside ``__all__`` serve fewest's
other packages, and may change.
"""

from fewest.tables.costs import read_costs as read_costs
from fewest.tables.options import ReadOptions
from fewest.tables.reading import read_table
from fewest.tables.schema import Schema as Schema
from fewest.tables.schema import encode_features as encode_features
from fewest.tables.study import Study, build_study
from fewest.tables.table import Table
from fewest.tables.writing import write_csv as write_csv

__all__ = ["ReadOptions", "Study", "Table", "build_study", "read_table"]
