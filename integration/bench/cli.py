"""Times a suite of queries on Spark, Accel, Comet, Sail and DuckDB, and checks the answers."""

import argparse
import contextlib
import re
import subprocess
import time
from pathlib import Path

from bench import (
    ROOT,
    UsageError,
    engines,
    formats,
    generate,
    hostile,
    report,
    runner,
    s3,
    sail,
    search,
    slow_s3,
    suites,
    ties,
    writes,
)
from bench.dataset import PARQUET, Dataset
from bench.results import Results
from bench.worker import Job

DATA = ROOT / "build" / "data"
OUTPUT = ROOT / "build" / "bench"


def main(argv: list[str] | None = None) -> int:
    """Returns 1 if the benchmark found a fault, or else 0. Exits with 2 on invalid arguments."""
    parser = _parser()
    try:
        args = parser.parse_args(argv)
        if args.format != PARQUET and args.suite not in ("tpch", "tpcds"):
            raise UsageError("--format is for tpch and tpcds only")
        if args.suite == "lakehouse" and args.runs > 1:
            raise UsageError("lakehouse takes no --runs, since each step changes the table")
        if args.s3_delay and (args.suite not in ("tpch", "tpcds") or args.format != PARQUET):
            raise UsageError("--s3-delay is for tpch and tpcds in plain Parquet only")
        special = {"search": _bench_alone, "write": _bench_alone, "flight": _bench_flight}
        faults = special.get(args.suite, _bench)(args)
    except (UsageError, OSError, subprocess.CalledProcessError) as error:
        parser.exit(2, f"{parser.prog}: {error}\n")
    except KeyboardInterrupt:
        parser.exit(130, "interrupted\n")
    for fault in faults:
        print(f"FAULT: {fault}")
    return 1 if faults else 0


def _bench(args: argparse.Namespace) -> list[str]:
    names = _engines(args)
    dataset = _dataset(args, suites.DATA[args.suite])
    queries = suites.load(args.suite, args.queries, dataset.scale)
    data = (args.data or DATA / str(dataset)).resolve()
    digests = {query.name: query.digest for query in queries}
    results = Results(args.suite, dataset.stored_as(args.format), digests)
    if args.reuse:
        results.reuse(Results.load(args.reuse), names)
    stamp = time.strftime("%Y%m%d-%H%M%S")
    output = args.output or OUTPUT / f"{args.suite}-{dataset.scale:g}-{stamp}.json"
    chart = output.with_name(f"{output.stem}.png")
    for path in (output, chart):
        if path.exists():
            raise UsageError(f"{path} exists; name another --output")
    settings = {name: engines.settings(name, _resources(args, name)) for name in names}
    if args.suite in ("lakehouse", "pipeline") or args.format != PARQUET:
        settings |= {name: formats.added_to(settings[name]) for name in names if name != "duckdb"}

    output.parent.mkdir(parents=True, exist_ok=True)
    if "sail" in names:
        sail.install()
    small, warm_up = suites.warm_up(args.suite, args.queries)
    small_data = _stored(small, DATA / str(small), args.format)
    data = _stored(dataset, data, args.format)
    for name in names:
        log = output.with_name(f"{output.stem}.{name}.log")
        with contextlib.ExitStack() as stack:
            stack.callback(results.save, output)
            if args.s3_delay:
                store = stack.enter_context(slow_s3.serve([data, small_data], args.s3_delay / 1000))
                settings[name] = engines.with_jars(settings[name], s3.jars()) | store
            own_warm_up = suites.for_engine(name, warm_up)
            job = Job(name, settings[name], data, small_data, own_warm_up, log, args.timeout)
            runner.measure(job, suites.for_engine(name, queries), args.runs, results)
    if results.reference in results.runs and not args.s3_delay:
        ties.settle(job, queries, results)
        results.save(output)
    report.chart(results, chart)
    print(f"\n{report.table(results)}\n\nresults: {output}\nchart: {chart}")
    return results.faults()


def _stored(dataset: Dataset, folder: Path, name: str) -> Path:
    """Returns the folder of a data set in a format, after making what is missing."""
    generate.ensure(dataset, folder)
    return folder if name == PARQUET else formats.ensure_copy(folder, name)


def _bench_alone(args: argparse.Namespace) -> list[str]:
    """Runs a suite that has its own data, engines and report."""
    for option in ("engines", "data", "reuse"):
        if getattr(args, option):
            raise UsageError(f"{args.suite} takes no --{option}")
    stamp = time.strftime("%Y%m%d-%H%M%S")
    output = args.output or OUTPUT / f"{args.suite}-{args.scale:g}-{stamp}.json"
    if output.exists():
        raise UsageError(f"{output} exists; name another --output")
    if args.suite == "search":
        accel = engines.settings("accel", _resources(args, "accel"))
        return search.run(accel, args.queries, args.scale, args.runs, DATA, output)
    settings = {name: engines.settings(name, _resources(args, name)) for name in writes.ENGINES}
    return writes.run(settings, args.queries, args.scale, args.runs, DATA, output)


def _bench_flight(args: argparse.Namespace) -> list[str]:
    # Only this suite needs DataFusion and the ADBC driver.
    from flight import cores

    for option in ("engines", "reuse", "output", "conf"):
        if getattr(args, option):
            raise UsageError(f"flight takes no --{option}")
    dataset = _dataset(args, "tpch")
    data = _stored(dataset, (args.data or DATA / str(dataset)).resolve(), PARQUET)
    return cores.run(data, args.queries, args.runs, args.memory)


def _resources(args: argparse.Namespace, engine: str) -> engines.Resources:
    if args.suite != "hostile":
        return engines.Resources(args.memory, args.heap, args.off_heap, dict(args.conf))
    off_heap = args.off_heap or (hostile.POOL_MIB if engines.node_prefix(engine) else 0)
    conf = {"spark.master": hostile.MASTER, **dict(args.conf)}
    return engines.Resources(args.memory, args.heap or hostile.HEAP_MIB, off_heap, conf)


def _engines(args: argparse.Namespace) -> list[str]:
    """Returns the engines to run, with Spark first since the others are checked against it."""
    portable = args.suite in suites.PORTABLE and args.format == PARQUET and not args.s3_delay
    able = [name for name in engines.NAMES if name not in engines.STANDALONE or portable]
    if args.suite == "pipeline":
        able.remove("sail")
    is_pair = args.s3_delay or args.suite in ("hostile", "lakehouse", "shuffle")
    usual = [engines.REFERENCE, "accel"] if is_pair else able
    if args.suite == "pipeline":
        usual = [engines.REFERENCE, "accel", "duckdb"]
    usual = [name for name in usual if engines.runs_on_this_spark(name)]
    chosen = args.engines or (["accel"] if args.reuse else usual)
    for name in chosen:
        if name not in able:
            raise UsageError(f"{args.suite} has no engine {name!r}; it has {', '.join(able)}")
    return [name for name in able if name in chosen]


def _dataset(args: argparse.Namespace, benchmark: str) -> Dataset:
    dataset = Dataset.read(args.data) if args.data else Dataset(benchmark, args.scale)
    if dataset.benchmark != benchmark or dataset.format != PARQUET:
        raise UsageError(f"{args.suite} needs {benchmark} data, but {args.data} holds {dataset}")
    return dataset


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    names = [*suites.DATA, "search", "write", "flight"]
    add("--suite", choices=names, default="tpch", help="default: tpch")
    source = parser.add_mutually_exclusive_group().add_argument
    source(
        "--scale",
        type=generate.scale_factor,
        default=10,
        help="the scale factor of the data, which is generated if missing; default: 10",
    )
    source("--data", type=Path, metavar="DIR", help="a folder that scripts/gen-data wrote")
    add(
        "--format",
        choices=[PARQUET, *formats.NAMES],
        default=PARQUET,
        help="read a copy of the data in this table format, which is made if missing",
    )
    add(
        "--s3-delay",
        type=_positive,
        metavar="MS",
        help="read the data from a local S3 server that delays each request by this much",
    )
    add("--queries", type=_names, metavar="1,6,...", help="the queries to run; default: all")
    add("--engines", type=_names, metavar="A,B,...", help=f"any of {', '.join(engines.NAMES)}")
    add("--reuse", type=Path, metavar="FILE", help="take the other engines' results from FILE")
    add(
        "--runs",
        type=_positive,
        default=1,
        metavar="N",
        help="run each query N times and report the median; default: 1",
    )
    add(
        "--memory",
        type=_mebibytes,
        default="12g",
        metavar="SIZE",
        help="the memory of each engine; default: 12g",
    )
    add("--heap", type=_mebibytes, metavar="SIZE", help="the JVM heap of every Spark engine")
    add(
        "--off-heap",
        type=_mebibytes,
        metavar="SIZE",
        help="the off-heap memory of every Spark engine",
    )
    add(
        "--conf",
        type=_setting,
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="a setting for every Spark engine; repeatable",
    )
    add(
        "--timeout",
        type=_positive,
        default=1800,
        metavar="SECONDS",
        help="the time limit for one query, and for starting an engine; default: 1800",
    )
    add(
        "--output",
        type=Path,
        metavar="FILE",
        help="the results file, which must not exist; default: under build/bench",
    )
    return parser


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def _positive(text: str) -> int:
    if not re.fullmatch(r"[1-9][0-9]{0,5}", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 to 999999")
    return int(text)


def _mebibytes(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,9}[mg]", text.lower()):
        raise argparse.ArgumentTypeError(f"{text!r} is not a size such as 256m or 4g")
    return engines.mebibytes(text)


def _setting(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not key.startswith("spark.") or not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form spark.KEY=VALUE")
    return key, value
