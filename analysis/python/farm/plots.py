"""Figures for a paper. Each has a panel for every scenario that `where` keeps, and a line for every policy, or for
every value of the key `along`.
"""

from farm.curve_plots import HISTOGRAM_AXES, allocation, cdf, histogram, over_time, wait_cdf
from farm.metric_plots import heat_map, metric_against, ratios, trade_off

__all__ = [
    "HISTOGRAM_AXES",
    "allocation",
    "cdf",
    "heat_map",
    "histogram",
    "metric_against",
    "over_time",
    "ratios",
    "trade_off",
    "wait_cdf",
]
