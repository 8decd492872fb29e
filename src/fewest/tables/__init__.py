"""Reading, typing and auditing tables.

``read_table`` gives a ``Table`` of cells, and ``build_study`` turns it into numbers to learn from.
The study's ``Schema`` reads later tables in the same way.
"""

from fewest.tables.costs import read_costs
from fewest.tables.options import ReadOptions
from fewest.tables.outcome import Outcome
from fewest.tables.reading import read_table
from fewest.tables.schema import Schema, encode_features
from fewest.tables.study import Study, build_study
from fewest.tables.table import Table
from fewest.tables.writing import write_csv

__all__ = [
    "Outcome",
    "ReadOptions",
    "Schema",
    "Study",
    "Table",
    "build_study",
    "encode_features",
    "read_costs",
    "read_table",
    "write_csv",
]
