"""The search suite: times searches of a log on Accel, with a search index and without."""

import json
import statistics
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path

from pyspark.sql import Row, SparkSession

from bench import chosen, spark, writes
from bench.events import draw, one_of

VERSION = 1
ROWS_PER_SCALE = 5_000_000
ROWS_PER_FILE = 1_500_000
INDEXED = ["message", "request_id"]
# Rounds of untimed searches with the index. They are too short for one round to warm up the JVM.
WARM_UP_ROUNDS = 20

BUILD = "build"
# The fields are filled in from a row in the middle of the table.
QUERIES = {
    "rare": "SELECT * FROM log WHERE message LIKE '%timeout {token}%'",
    "short": "SELECT * FROM log WHERE message LIKE '%timeout {token:.4}%'",
    "id": "SELECT * FROM log WHERE request_id = '{request_id}'",
    "common": "SELECT level, count(*) FROM log WHERE message LIKE '%signed in%' GROUP BY level",
}


@dataclass
class Measured:
    """The runs of one search, with the index or without."""

    seconds: list[float] = field(default_factory=list)
    # This includes what was read from the index.
    bytes_read: int = 0
    answer: list[str] = field(default_factory=list)


@dataclass
class Results:
    """The index's size, the time to build it if that was asked for, and the searches."""

    index_bytes: int
    table_bytes: int
    build_seconds: float | None
    without: dict[str, Measured]
    indexed: dict[str, Measured]


def run(
    settings: dict[str, str],
    names: list[str] | None,
    scale: float,
    runs: int,
    data: Path,
    output: Path,
) -> list[str]:
    """Runs the named steps, or all of them, in a session with Accel. Returns the faults."""
    steps = chosen("search", names, [BUILD, *QUERIES])
    folder = data / f"search-{scale:g}"
    if not (folder / "_SUCCESS").exists():
        print(f"generating {folder.name}", flush=True)
        writes.in_spark(settings, _generate, round(scale * ROWS_PER_SCALE), folder)
    results = writes.in_spark(settings, _measure, folder, steps, runs)
    output.parent.mkdir(parents=True, exist_ok=True)
    document = {"version": VERSION, "suite": "search", "settings": settings, **asdict(results)}
    output.write_text(json.dumps(document, indent=1) + "\n")
    print(f"\n{table(results)}\n\nresults: {output}")
    return faults(results)


def table(results: Results) -> str:
    """Returns the index's size, and a line for each search."""
    built = f", built in {results.build_seconds:.0f} s" if results.build_seconds else ""
    lines = [
        f"The index has {results.index_bytes / 1e6:,.0f} MB{built}. That is "
        f"{results.index_bytes / results.table_bytes:.1%} of the table's "
        f"{results.table_bytes / 1e6:,.0f} MB.",
        f"{'search':8}{'rows':>6}{'seconds':>9}{'indexed':>9}{'speed':>8}"
        f"{'MB read':>10}{'indexed':>10}{'share':>8}",
    ]
    for name, indexed in results.indexed.items():
        without = results.without[name]
        slow, fast = (statistics.median(each.seconds) for each in (without, indexed))
        lines.append(
            f"{name:8}{len(indexed.answer):6}{slow:9.3f}{fast:9.3f}{slow / fast:7.1f}x"
            f"{without.bytes_read / 1e6:10,.1f}{indexed.bytes_read / 1e6:10,.1f}"
            f"{indexed.bytes_read / without.bytes_read:8.1%}"
        )
    return "\n".join(lines)


def faults(results: Results) -> list[str]:
    """Returns the searches whose answer the index has changed."""
    return [
        f"the index changes the answer of {name}"
        for name, indexed in results.indexed.items()
        if indexed.answer != results.without[name].answer
    ]


def _generate(session: SparkSession, rows: int, folder: Path) -> None:
    def digits(salt: str, count: int) -> str:
        return f"substr(lower(hex({draw(salt, 16**count)} + {16**count}L)), 2)"

    service = one_of("service", "billing", "catalog", "checkout", "gateway", "search", "shipping")
    millis = draw("millis", 2000)
    # By the percentage of the rows up to which each applies.
    messages = {
        1: f"'connection timeout ', {digits('token', 8)}, ' while calling ', {service}",
        40: f"'GET /api/v2/orders/', {draw('order', 10**7)}, ' returned 200 in ', {millis}, ' ms'",
        55: f"'user ', {draw('user', 10**6)}, ' signed in from 10.0.', {draw('net', 256)}, '.', "
        f"{draw('address', 256)}",
        75: f"'cache miss for session:', {digits('session', 8)}, ', loading it from the store'",
        90: f"'wrote ', {draw('records', 5000)}, ' records to partition ', {draw('part', 64)}, "
        "' at offset ', id",
        100: f"'retrying the call to ', {service}, ' after ', {millis}, ' ms with a longer limit'",
    }
    cases = " ".join(f"WHEN kind < {end} THEN concat({text})" for end, text in messages.items())
    uuid = ", ".join(digits(f"uuid{i}", count) for i, count in enumerate([8, 4, 4, 4, 12]))
    numbers = session.range(rows, numPartitions=rows // ROWS_PER_FILE + 1)
    numbers.selectExpr("id", f"{draw('kind', 100)} AS kind").selectExpr(
        f"timestamp_micros(1700000000000000 + id * 20000 + {draw('jitter', 20000)}) AS at",
        "CASE WHEN kind < 1 THEN 'ERROR' WHEN kind < 90 THEN 'INFO' ELSE 'WARN' END AS level",
        f"concat('host-', {draw('host', 200)}) AS host",
        f"concat_ws('-', {uuid}) AS request_id",
        f"CASE {cases} END AS message",
    ).write.parquet(str(folder), mode="overwrite")


def _measure(session: SparkSession, folder: Path, names: list[str], runs: int) -> Results:
    if BUILD in names:
        session.sql("SELECT * FROM accel_drop_index(?)", args=[str(folder)])
    began = time.perf_counter()
    report = session.sql("SELECT * FROM accel_index(?, ?, ?)", args=[str(folder), *INDEXED]).head()
    assert report is not None
    seconds = time.perf_counter() - began if BUILD in names else None
    results = Results(report.index_bytes, report.table_bytes, seconds, {}, {})

    session.read.parquet(str(folder)).createOrReplaceTempView("log")
    needle = _needle(session, folder).asDict()
    texts = {name: QUERIES[name].format(**needle) for name in names if name != BUILD}
    for _ in range(WARM_UP_ROUNDS):
        for name in texts.keys() - {"common"}:
            session.sql(texts[name]).collect()
    for name, text in texts.items():
        _search(session, text, Measured(), indexed=False)
        for _ in range(runs):
            _search(session, text, results.without.setdefault(name, Measured()), indexed=False)
            _search(session, text, results.indexed.setdefault(name, Measured()), indexed=True)
    return results


def _needle(session: SparkSession, folder: Path) -> Row:
    files = sorted(folder.glob("part-*"))
    errors = session.read.parquet(str(files[len(files) // 2])).where("level = 'ERROR'")
    return errors.selectExpr("request_id", "split(message, ' ')[2] AS token").head(1)[0]


def _search(session: SparkSession, text: str, into: Measured, indexed: bool) -> None:
    session.conf.set("spark.accel.searchIndex", indexed)
    before, began = _bytes_read(session), time.perf_counter()
    rows = session.sql(text).collect()
    into.seconds.append(time.perf_counter() - began)
    into.bytes_read, into.answer = _bytes_read(session) - before, sorted(map(str, rows))


def _bytes_read(session: SparkSession) -> int:
    return sum(executor.totalInputBytes() for executor in spark.executors(session))
