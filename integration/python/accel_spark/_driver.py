"""Calls from this package to Accel's plugin in the driver's JVM."""

import contextlib
import io
from typing import Any

from pyspark.sql import DataFrame

_SECTION = "== Extended Information (native execution) ==\n"


def report(frame: DataFrame) -> list[str]:
    """Returns Accel's lines of the query's EXPLAIN, or fails if the session has no Accel."""
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        frame.explain()
    _, found, section = printed.getvalue().rpartition(_SECTION)
    if not found:
        raise RuntimeError(
            "Accel is not running in this session. Pass its builder to accel_spark.configure, "
            "and look in the log for a warning that Accel is off. A session that sets "
            "spark.sql.extendedExplainProviders must keep Accel's in the list."
        )
    return section.partition("\n\n")[0].splitlines()


def calls(frame: DataFrame) -> Any | None:
    """Returns the plugin's PythonCalls object, or None over Spark Connect, which has no JVM."""
    if type(frame).__module__.startswith("pyspark.sql.connect"):
        return None
    jvm: Any = frame.sparkSession._jvm
    return jvm.org.apache.spark.sql.accel.PythonCalls


def require_accel(frame: DataFrame) -> None:
    """Raises an error unless `frame` is a batch DataFrame in a session where Accel runs."""
    if not isinstance(frame, DataFrame):
        raise TypeError(f"expected a DataFrame, not {type(frame).__name__}")
    if frame.isStreaming:
        raise ValueError("a streaming query always runs on Spark")
    report(frame.sparkSession.sql("SELECT 1"))
