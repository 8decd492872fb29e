"""Orders of relevance, and where to cut them."""

from fewest.ranking.gram_schmidt import probe_risk
from fewest.ranking.order import Ranking
from fewest.ranking.rankers import RANKERS, rank_columns
from fewest.ranking.relief import ReliefF
from fewest.ranking.sample import Sample
from fewest.ranking.stability import false_selection_bound
from fewest.ranking.table import RankTable, rank_table

__all__ = [
    "RANKERS",
    "RankTable",
    "Ranking",
    "ReliefF",
    "Sample",
    "false_selection_bound",
    "probe_risk",
    "rank_columns",
    "rank_table",
]
