"""Generates benchmark data: a folder of Parquet files for each table.

The data is built beside DIR and moved there when complete. Nothing in DIR is ever overwritten.
"""

import argparse
import multiprocessing
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from pyspark.sql import DataFrame, SparkSession

from bench import (
    UsageError,
    events,
    hostile,
    lakehouse,
    micro,
    pipeline,
    shapes,
    small_files,
    spark,
)
from bench.dataset import Dataset

SCALES = (0.01, 100_000)
DATE_PARTITIONS = {
    "catalog_returns": "cr_returned_date_sk",
    "catalog_sales": "cs_sold_date_sk",
    "inventory": "inv_date_sk",
    "store_returns": "sr_returned_date_sk",
    "store_sales": "ss_sold_date_sk",
    "web_returns": "wr_returned_date_sk",
    "web_sales": "ws_sold_date_sk",
}


def scale_factor(text: str) -> float:
    """Parses a scale factor on the command line."""
    scale = float(text)
    if not SCALES[0] <= scale <= SCALES[1]:
        raise argparse.ArgumentTypeError(f"{text} is not between {SCALES[0]} and {SCALES[1]}")
    return scale


def ensure(dataset: Dataset, folder: Path) -> None:
    """Generates `dataset` in `folder` unless it is there. Fails if the folder holds other files."""
    if dataset.partitioned and dataset.benchmark != "tpcds":
        raise UsageError("--partitioned is for tpcds only")
    folder = folder.resolve()
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        found = Dataset.read(folder)
        if found != dataset:
            raise UsageError(f"{folder} already holds {found}, not {dataset}")
        return
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{folder.name}.", dir=folder.parent) as scratch:
        raw, staged = Path(scratch, "raw"), Path(scratch, "staged")
        print(f"generating {dataset}", flush=True)
        if dataset.benchmark.startswith("tpc"):
            _run_tpcgen(dataset, raw)
        # Spark runs in a child process, so that the JVM and its memory are gone afterwards.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            process.submit(_write, dataset, raw, staged).result()
        dataset.write(staged)
        staged.rename(folder)


def _run_tpcgen(dataset: Dataset, raw: Path) -> None:
    generator = Path(sys.executable).with_name("tpcgen-cli")
    options = [f"--scale-factor={dataset.scale:g}", f"--output-dir={raw}", "--field-ids=false"]
    subprocess.run([generator, dataset.benchmark, "parquet", "--quiet", *options], check=True)


def _write(dataset: Dataset, raw: Path, staged: Path) -> None:
    """Writes the data set's tables into the folder `staged`. `raw` has tpcgen's output, if any."""
    if dataset.benchmark == "files":
        small_files.write(dataset.scale, staged)
        return
    if dataset.benchmark == "shapes":
        shapes.write(dataset.scale, staged)
        return
    settings = {
        "spark.master": "local[*]",
        "spark.driver.memory": "4g",
        "spark.log.level": "ERROR",
        # The files must not depend on how many cores wrote them.
        "spark.sql.files.minPartitionNum": "1",
    }
    with spark.start(settings, raw) as session:
        for table, rows in _tables(session, dataset, raw):
            print(f"  writing {table}", flush=True)
            key = DATE_PARTITIONS.get(table) if dataset.partitioned else None
            writer = rows.repartition(key).write.partitionBy(key) if key else rows.write
            writer.parquet(str(staged / table), compression="snappy")
        if dataset.benchmark == "micro":
            micro.write_csv(session, staged)
        if dataset.benchmark == "pipeline":
            pipeline.write(session, dataset.scale, staged)
        if dataset.benchmark == "hostile":
            hostile.write(session, dataset.scale, staged)


def _tables(session: SparkSession, dataset: Dataset, raw: Path) -> Iterator[tuple[str, DataFrame]]:
    """Yields each table's name and rows. Deletes each of tpcgen's files after use, to save disk."""
    if dataset.benchmark == "events":
        yield from events.tables(session, dataset.scale).items()
    if dataset.benchmark == "lakehouse":
        yield from lakehouse.tables(session, dataset.scale).items()
    if dataset.benchmark == "micro":
        yield from micro.tables(session, dataset.scale).items()
    for source in sorted(raw.glob("*.parquet")):
        if source.stem != "dbgen_version":
            yield source.stem, _conform(session.read.parquet(str(source)))
        source.unlink()


def _conform(rows: DataFrame) -> DataFrame:
    """Widens TPC-DS's surrogate keys to bigint, and renames a column to match query 30's text."""
    keys = {name: rows[name].cast("bigint") for name in rows.columns if name.endswith("_sk")}
    return rows.withColumns(keys).withColumnRenamed("c_last_review_date_sk", "c_last_review_date")


def main() -> None:
    """Runs scripts/gen-data."""
    parser = argparse.ArgumentParser(prog="scripts/gen-data", description=__doc__)
    parser.add_argument(
        "benchmark",
        choices=[
            "tpch",
            "tpcds",
            "events",
            "micro",
            "files",
            "hostile",
            "lakehouse",
            "pipeline",
            "shapes",
        ],
    )
    parser.add_argument(
        "scale",
        metavar="SCALE",
        type=scale_factor,
        help="the scale factor; for TPC data, 1 is about 1 GB as text",
    )
    parser.add_argument("folder", metavar="DIR", type=Path, help="a new or empty folder")
    parser.add_argument(
        "--partitioned", action="store_true", help="partition TPC-DS's fact tables by date"
    )
    args = parser.parse_args()
    # SIGTERM raises KeyboardInterrupt, as Ctrl-C does, so that scratch files are removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    dataset = Dataset(args.benchmark, args.scale, args.partitioned)
    try:
        ensure(dataset, args.folder)
    except (UsageError, OSError, subprocess.CalledProcessError) as error:
        parser.exit(2, f"{parser.prog}: {error}\n")
    except KeyboardInterrupt:
        parser.exit(130, "interrupted\n")
    print(f"{args.folder} holds {dataset}")


if __name__ == "__main__":
    main()
