"""Calls from this package to Accel's plugin in the driver's JVM."""

from __future__ import annotations

import contextlib
import io
from typing import Any

from pyspark.sql import DataFrame

_SECTION = "== Extended Information (native execution) ==\n"
# The plugin adds this to spark.sql.extensions only if Accel can run.
_EXTENSIONS = "org.apache.spark.sql.accel.plan.AccelExtensions"
_NOT_RUNNING = (
    "Accel is not running in this session. Pass its builder to accel_spark.configure, "
    "and look in the log for a warning that Accel is off."
)


def report(frame: DataFrame) -> list[str]:
    """Returns Accel's lines of the query's EXPLAIN, or fails if the session has no Accel."""
    plugin = calls(frame)
    section: str = plugin.explain(frame._jdf) if plugin else _section_over_connect(frame)
    return section.partition("\n\n")[0].splitlines()


def _section_over_connect(frame: DataFrame) -> str:
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        frame.explain()
    _, found, section = printed.getvalue().rpartition(_SECTION)
    if not found:
        raise RuntimeError(
            f"{_NOT_RUNNING} Over Spark Connect, this function also needs a server of Spark 4 or "
            "later, whose spark.sql.extendedExplainProviders keeps Accel's in the list."
        )
    return section


def calls(frame: DataFrame) -> Any | None:
    """Returns the plugin's PythonCalls object, or None over Spark Connect, which has no JVM."""
    if _is_connect(frame):
        return None
    context = frame.sparkSession.sparkContext
    if _EXTENSIONS not in context.getConf().get("spark.sql.extensions", ""):
        raise RuntimeError(_NOT_RUNNING)
    jvm: Any = context._jvm
    return jvm.org.apache.spark.sql.accel.PythonCalls


def is_command(frame: DataFrame) -> bool:
    """Returns whether `frame` is the result of a statement that has already run, as a MERGE has."""
    if plugin := calls(frame):
        return bool(plugin.isCommand(frame._jdf))
    # Spark Connect's server answers a command with its rows, and a query with its text.
    plan: Any = frame._plan
    return type(plan).__name__ == "CachedRelation" and bool(plan._plan.HasField("local_relation"))


def _is_connect(frame: object) -> bool:
    return type(frame).__module__ == "pyspark.sql.connect.dataframe"


def require_accel(frame: DataFrame) -> None:
    """Raises an error unless `frame` is a batch DataFrame in a session where Accel runs."""
    # In PySpark 3.5, Spark Connect's DataFrame is not a subclass of the classic one.
    if not (_is_connect(frame) or isinstance(frame, DataFrame)):
        raise TypeError(f"expected a DataFrame, not {type(frame).__name__}")
    if frame.isStreaming:
        raise ValueError("a streaming query always runs on Spark")
    report(frame.sparkSession.sql("SELECT 1"))
