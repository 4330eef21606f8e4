"""Runs a query with Accel off and on."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from pyspark.sql import DataFrame, SparkSession

from accel_spark import _driver, _rows


@dataclass(frozen=True, repr=False)
class Comparison:
    """The result of running a query on plain Spark and on Accel. It prints as a short report."""

    # How the answers differ; None if they agree.
    difference: str | None
    spark_seconds: float
    accel_seconds: float
    # What Accel left to Spark, and why.
    fallbacks: list[str]
    # Why two runs of the query may legitimately differ; empty if it is deterministic.
    nondeterminism: list[str]
    # What the comparison could not check.
    unchecked: list[str]

    @property
    def agree(self) -> bool:
        """Whether the answers are the same, allowing for floating-point rounding differences."""
        return self.difference is None

    def __repr__(self) -> str:
        lines = ["The answers agree." if self.agree else f"The answers DIFFER: {self.difference}."]
        if self.nondeterminism:
            lines.append(f"The query is not deterministic: {'; '.join(self.nondeterminism)}.")
        if self.unchecked:
            lines.append(f"Not compared: {'; '.join(self.unchecked)}.")
        lines.append(
            f"Spark took {self.spark_seconds:.2f} s and Accel {self.accel_seconds:.2f} s: "
            f"{self.spark_seconds / self.accel_seconds:.1f} times as fast."
        )
        return "\n".join(lines + (self.fallbacks or ["Nothing fell back."]))


@dataclass(frozen=True)
class _Run:
    answer: _rows.Rows | Exception
    seconds: float
    report: list[str]


def compare(df: DataFrame) -> Comparison:
    """Collects the query's rows with Accel off and on, and compares the answers and the times.

    Spark and Accel take turns and run twice each. The faster time of each is reported, so that the
    first run's warm-up counts against neither. If the query fails on plain Spark, this function
    raises Spark's error. It refuses the result of a command, such as MERGE or INSERT.
    """
    _driver.require_accel(df)
    if _driver.is_command(df):
        raise ValueError(
            "compare takes a query, and this is the result of a command. Spark has run the command "
            "once, and compare does not run it again. accel_spark.profile shows how it ran."
        )
    calls = _driver.calls(df)
    sort_columns = list(calls.sortColumns(df._jdf)) if calls else []
    nondeterminism = list(calls.nondeterminism(df._jdf)) if calls else []
    spark, accel, spark_again, accel_again = (_run(df, on) for on in (False, True, False, True))

    def difference(other: _Run) -> str | None:
        if isinstance(other.answer, Exception):
            return f"Accel failed with {str(other.answer).strip().splitlines()[0]}"
        assert not isinstance(spark.answer, Exception)
        return _rows.difference(spark.answer, other.answer, sort_columns)

    if difference(spark_again):
        nondeterminism.append("two runs on plain Spark differ")
    found = difference(accel) or difference(accel_again)
    if found and calls:
        nondeterminism += calls.ties(df._jdf)
    return Comparison(
        difference=found,
        spark_seconds=min(spark.seconds, spark_again.seconds),
        accel_seconds=min(accel.seconds, accel_again.seconds),
        fallbacks=[line for line in accel.report if line.startswith("Spark ")],
        nondeterminism=nondeterminism,
        unchecked=list(calls.blindSpots(df._jdf)) if calls else [],
    )


def _run(df: DataFrame, on: bool) -> _Run:
    settings = {"spark.accel.enabled": str(on).lower(), "spark.accel.mode": "auto"}
    with _settings(df.sparkSession, settings):
        # A DataFrame keeps its first plan, so a copy is needed for the settings to take effect.
        frame = df.select("*")
        began = time.perf_counter()
        answer: _rows.Rows | Exception
        try:
            answer = frame.collect()
        except Exception as error:
            if not on:
                raise
            answer = error
        return _Run(answer, time.perf_counter() - began, _driver.report(frame))


@contextmanager
def _settings(spark: SparkSession, settings: Mapping[str, str]) -> Iterator[None]:
    before = {key: spark.conf.get(key, None) for key in settings}
    try:
        for key, value in settings.items():
            spark.conf.set(key, value)
        yield
    finally:
        for key, earlier in before.items():
            if earlier is None:
                spark.conf.unset(key)
            else:
                spark.conf.set(key, earlier)
