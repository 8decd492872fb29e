"""Orders of relevance, and where to cut them."""

from fewest.ranking.gram_schmidt import probe_risk
from fewest.ranking.order import Ranking
from fewest.ranking.rankers import RANKERS, rank_columns
from fewest.ranking.relief import ReliefF
from fewest.ranking.sample import Sample

__all__ = ["RANKERS", "Ranking", "ReliefF", "Sample", "probe_risk", "rank_columns"]
