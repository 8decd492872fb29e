"""Orders of relevance, and where to cut them.

Names outside ``__all__`` serve fewest's other packages, and may change.
"""

from fewest.ranking.gram_schmidt import probe_risk
from fewest.ranking.rankers import rank_columns as rank_columns
from fewest.ranking.relief import ReliefF
from fewest.ranking.sample import Sample as Sample
from fewest.ranking.stability import false_selection_bound
from fewest.ranking.table import RankTable, rank_table

__all__ = ["RankTable", "ReliefF", "false_selection_bound", "probe_risk", "rank_table"]
