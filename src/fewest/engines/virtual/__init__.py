"""Leave-one-out predictions from a single fit."""

from fewest.engines.virtual.dispatch import virtual_leave_one_out, virtual_obstacle
from fewest.engines.virtual.result import VirtualLeaveOneOut

__all__ = ["VirtualLeaveOneOut", "virtual_leave_one_out", "virtual_obstacle"]
