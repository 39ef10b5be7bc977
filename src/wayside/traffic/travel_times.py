"""Travel time for each link and period."""

from typing import Literal

import polars as pl

Period = Literal["5m", "15m", "30m", "1h", "1d"]

_MAD_TO_DEVIATION = 1.4826
_OUTLIER_DEVIATIONS = 3
_LEAST_DEVIATION = 0.1
"""In log time, about 10%: a few legs that happen to agree do not make all others outliers."""


def travel_times(legs: pl.DataFrame, period: Period, zone: str) -> pl.DataFrame:
    """Periods follow the city's clock. Stops and detours are left out, and counted.

    A leg is an outlier when the log of its time lies more than three robust deviations (by median
    and MAD) from the median of its link and period.
    """
    key = ["period", "from_checkpoint", "to_checkpoint"]
    start = pl.col("departed").dt.convert_time_zone(zone).dt.truncate(period)
    log = pl.col("seconds").log1p()
    distance = (log - log.median().over(key)).abs()
    deviation = (pl.col("distance").median().over(key) * _MAD_TO_DEVIATION).clip(_LEAST_DEVIATION)
    usual = pl.col("distance") <= _OUTLIER_DEVIATIONS * deviation
    seconds = pl.col("usual_seconds")
    return (
        legs.with_columns(period=start.dt.convert_time_zone("UTC"))
        .with_columns(distance=distance)
        .with_columns(usual_seconds=pl.when(usual).then("seconds"))
        .group_by(key)
        .agg(
            legs=seconds.count(),
            outliers=seconds.null_count(),
            median_seconds=seconds.median(),
            mean_seconds=seconds.mean(),
            p95_seconds=seconds.quantile(0.95, "linear"),
        )
        .with_columns(pl.col(pl.Float64).round(1))
        .sort(key)
    )
