"""Pictures of what fewest found. The HTML report is written by ``Result.report``.

Each ``plot_`` function draws on ``ax``, or on a new pyplot figure, and returns the axes.
"""

from fewest.report.pictures.columns import plot_contributions, plot_frequencies, plot_ranking
from fewest.report.pictures.comparison import plot_comparison, plot_differences
from fewest.report.pictures.diagnosis import (
    plot_complexity_curve,
    plot_decomposition,
    plot_learning_curve,
)
from fewest.report.pictures.events import plot_event_calibration, plot_survival
from fewest.report.pictures.held_out import (
    plot_calibration,
    plot_confusion,
    plot_residuals,
    plot_roc,
)
from fewest.report.pictures.plan import plot_plan
from fewest.report.pictures.search import plot_curve, plot_frontier, plot_models, plot_sizes
from fewest.report.pictures.spectrum import plot_spectrum
from fewest.report.pictures.use import plot_decision_curve, plot_effects
from fewest.report.saving import save_picture

__all__ = [
    "plot_calibration",
    "plot_comparison",
    "plot_complexity_curve",
    "plot_confusion",
    "plot_contributions",
    "plot_curve",
    "plot_decision_curve",
    "plot_decomposition",
    "plot_differences",
    "plot_effects",
    "plot_event_calibration",
    "plot_frequencies",
    "plot_frontier",
    "plot_learning_curve",
    "plot_models",
    "plot_plan",
    "plot_ranking",
    "plot_residuals",
    "plot_roc",
    "plot_sizes",
    "plot_spectrum",
    "plot_survival",
    "save_picture",
]
