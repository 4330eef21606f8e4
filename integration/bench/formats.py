"""Delta and Iceberg: their jars and settings, and copies of a data set in either."""

import contextlib
import os
import shutil
import tempfile
from pathlib import Path

from bench import UsageError, dataset, engines, maven, spark
from bench.dataset import Dataset

NAMES = ["delta", "iceberg"]
# The start of the names of each format's tables.
NAMESPACE = {"delta": "default.", "iceberg": "iceberg."}
_EXTENSIONS = [
    "io.delta.sql.DeltaSparkSessionExtension",
    "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
]
CATALOGS = {
    "spark.sql.extensions": ",".join(_EXTENSIONS),
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
    "spark.databricks.delta.snapshotPartitions": str(engines.CORES),
    "spark.sql.catalog.iceberg": "org.apache.iceberg.spark.SparkCatalog",
    "spark.sql.catalog.iceberg.type": "hadoop",
}
ICEBERG_FOLDER = "spark.sql.catalog.iceberg.warehouse"


def jars() -> list[Path]:
    """Returns the jars of both formats for the installed PySpark."""
    if engines.SPARK_LINE not in ("3.5", "4.0", "4.1"):
        raise UsageError(f"Iceberg has no build for Spark {engines.SPARK_LINE}")
    build = f"{engines.SPARK_LINE}_{engines.SCALA_LINE}"
    delta = ("2.12", "3.3.3") if engines.SPARK_LINE == "3.5" else (build, "4.4.1")
    properties = {"iceberg.build": build, "delta.build": delta[0], "delta.version": delta[1]}
    # Delta's other dependencies would hide the versions that Spark has.
    properties["includeGroupIds"] = "io.delta,io.unitycatalog,org.apache.iceberg"
    return maven.dependencies(Path(__file__).with_name("formats.xml"), properties)


def added_to(settings: dict[str, str]) -> dict[str, str]:
    """Returns an engine's settings with both formats, on the class path where Comet looks."""
    key = "spark.driver.extraClassPath"
    path = os.pathsep.join(filter(None, [settings.get(key), *map(str, jars())]))
    comet = {"spark.comet.scan.icebergNative.enabled": "true"}
    return CATALOGS | comet | settings | {key: path}


def ensure_copy(source: Path, name: str) -> Path:
    """Copies a data set into tables of a format, unless that is done. Returns their folder."""
    folder = source.with_name(f"{source.name}-{name}")
    if (folder / dataset.MANIFEST).exists():
        return folder
    # Iceberg stores absolute paths, so a copy cannot be built elsewhere and moved.
    unfinished = folder / "_unfinished"
    if unfinished.exists():
        shutil.rmtree(folder)
    unfinished.mkdir(parents=True)
    print(f"copying {source.name} into {name} tables", flush=True)
    settings = added_to(engines.settings("accel", engines.Resources(8192)))
    settings[ICEBERG_FOLDER] = str(folder)
    with (
        tempfile.TemporaryDirectory(prefix="bench-") as scratch,
        contextlib.closing(spark.Spark(settings, Path(scratch))) as engine,
    ):
        engine.use(source)
        for table in dataset.tables(source):
            writer = engine.session.table(table.name).write.format(name)
            if name == "delta":
                writer.save(str(folder / table.name))
            else:
                writer.saveAsTable(NAMESPACE[name] + table.name)
    Dataset.read(source).stored_as(name).write(folder)
    unfinished.rmdir()
    return folder
