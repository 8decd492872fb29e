"""Everything that a run found, as plain data.

The terminal summary, the JSON and the report are functions of a ``Record``, and a saved run is one
written to disk. A change to any class that it holds needs a new format version and a migration.
"""

from fewest.record.run import DataSummary, Evidence, Marks, Provenance, Record
from fewest.targets import HeldOutSummary

__all__ = ["DataSummary", "Evidence", "HeldOutSummary", "Marks", "Provenance", "Record"]
