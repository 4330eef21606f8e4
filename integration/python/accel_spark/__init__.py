"""Accel for PySpark: switch it on, check its answers, and see where a query's time goes."""

from accel_spark._compare import Comparison, compare
from accel_spark._configure import configure
from accel_spark._index import IndexReport, drop_index, index
from accel_spark._inspect import inspect
from accel_spark._profile import Profile, profile

__all__ = [
    "Comparison",
    "IndexReport",
    "Profile",
    "compare",
    "configure",
    "drop_index",
    "index",
    "inspect",
    "profile",
]
