"""Switches Accel on for a session that is about to start."""

from __future__ import annotations

import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pyspark
from pyspark.sql import SparkSession

PLUGIN = "io.accel.spark.AccelPlugin"
JARS = Path(__file__).with_name("jars")


def configure(builder: SparkSession.Builder) -> SparkSession.Builder:
    """Adds Accel's jar and plugin to `builder`, keeping the user's own, and returns it.

    If Accel cannot be switched on, this function warns and the session is plain Spark.
    """
    options = builder._options
    jar = _jar()
    if jar is None or _is_remote(options):
        return builder
    ours = {"spark.jars": str(jar), "spark.plugins": PLUGIN}
    _add(options, ours)
    start = builder.getOrCreate

    def get_or_create() -> SparkSession:
        if _connect_url(options) is None:
            _prepare_driver(options, ours, jar)
        elif not _is_remote(options):
            # PySpark overwrites spark.plugins when it starts a Connect server of its own.
            _add(options, {"spark.plugins.defaultList": PLUGIN})
            _load(jar)
        return start()

    # Jars and plugins may also come from later calls on the builder, from spark-submit and from
    # spark-defaults.conf. All of them are known only when getOrCreate runs, so we wrap it.
    builder.getOrCreate = get_or_create  # type: ignore[method-assign]
    return builder


def _jar() -> Path | None:
    jars = {jar.name.split("-")[2].split("_")[0]: jar for jar in JARS.glob("accel-spark-*.jar")}
    line = ".".join(pyspark.__version__.split(".")[:2])
    if line not in jars:
        _warn(f"it has jars for Spark {', '.join(sorted(jars))}, not {pyspark.__version__}")
    return jars.get(line)


def _connect_url(options: Mapping[str, Any]) -> str | None:
    mode = options.get("spark.api.mode", os.environ.get("SPARK_API_MODE", ""))
    master = options.get("spark.master", "local") if mode.lower() == "connect" else None
    url: str | None = options.get("spark.remote", os.environ.get("SPARK_REMOTE", master))
    return url


def _is_remote(options: Mapping[str, Any]) -> bool:
    remote = (_connect_url(options) or "").startswith("sc://")
    if remote:
        _warn("a Spark Connect server loads its plugins itself; add the jar and the plugin there")
    return remote


def _prepare_driver(options: dict[str, Any], ours: Mapping[str, str], jar: Path) -> None:
    """Adds Accel to the values of spark.jars and spark.plugins that would apply without it.

    A builder's value replaces that of spark-submit or spark-defaults.conf, and only the driver's
    JVM knows those. So this starts the JVM without Accel's entries, and reads the values from it.
    """
    running = pyspark.SparkContext._active_spark_context
    if running is not None:
        if PLUGIN not in _items(running.getConf().get("spark.plugins")):
            _warn("Spark is already running without it; call spark.stop() first")
        return
    for key, item in ours.items():
        theirs = [other for other in _items(options.pop(key, None)) if other != item]
        if theirs:
            options[key] = ",".join(theirs)
    pyspark.SparkContext._ensure_initialized(conf=pyspark.SparkConf().setAll(list(options.items())))
    submitted = pyspark.SparkConf()
    for key in ours:
        options.setdefault(key, submitted.get(key))
    _add(options, ours)
    _load(jar)


def _load(jar: Path) -> None:
    """Adds the jar to a running driver JVM's class loader, which spark.jars cannot do."""
    jvm: Any = pyspark.SparkContext._jvm
    if jvm is not None:
        loader = jvm.java.lang.Thread.currentThread().getContextClassLoader()
        loader.addURL(jvm.java.io.File(str(jar)).toURI().toURL())


def _add(options: dict[str, Any], ours: Mapping[str, str]) -> None:
    for key, item in ours.items():
        options[key] = ",".join(dict.fromkeys([*_items(options.get(key)), item]))


def _items(setting: str | None) -> list[str]:
    return [item.strip() for item in (setting or "").split(",") if item.strip()]


def _warn(why: str) -> None:
    warnings.warn(f"Accel stays off: {why}.", RuntimeWarning, stacklevel=4)
