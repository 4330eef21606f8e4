"""Drives `accel serve` with the plans that DataFusion produces, for the tests and the benchmark."""

import re
import subprocess
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
from adbc_driver_flightsql import dbapi
from datafusion import SessionConfig, SessionContext
from datafusion.substrait import Producer

from bench import ROOT, answers, suites

ACCEL = ROOT / "dist" / "accel"


@dataclass(frozen=True)
class Server:
    """A running `accel serve`."""

    process: subprocess.Popen[str]
    uri: str
    metrics_address: str

    def run(self, plan: bytes) -> pa.Table:
        """Runs a plan through the ADBC driver."""
        with dbapi.connect(self.uri, autocommit=True) as connection, connection.cursor() as cursor:
            cursor.execute(plan)
            return cursor.fetch_arrow_table()

    def metrics(self) -> dict[str, int]:
        """Returns the server's metrics, keyed by name and labels as /metrics prints them."""
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://{self.metrics_address}/metrics") as page:
            series = re.findall(r"^(\S+) (\d+)$", page.read().decode(), re.MULTILINE)
        return {name: int(value) for name, value in series}


@contextmanager
def serve(*flags: str | Path, env: dict[str, str] | None = None) -> Iterator[Server]:
    """Runs a server on free ports of this machine."""
    ports = ["--listen", "grpc://127.0.0.1:0", "--metrics-listen", "127.0.0.1:0"]
    command = [ACCEL, "serve", *ports, *flags]
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True, env=env) as p:
        try:
            assert p.stdout
            metrics, ready = (p.stdout.readline().split() for _ in range(2))
            if not ready:
                raise RuntimeError("the server did not start")
            yield Server(p, ready[-1], metrics[-1])
        finally:
            p.terminate()


def session(folder: Path) -> SessionContext:
    """Returns a single-partition DataFusion session with the same tables as the server."""
    context = SessionContext(SessionConfig().with_target_partitions(1))
    for table in folder.iterdir():
        if table.is_dir() or table.suffix == ".parquet":
            context.register_parquet(table.stem, str(table))
    return context


def plan_of(context: SessionContext, sql: str) -> bytes:
    """Returns DataFusion's optimised plan, in Substrait."""
    optimised = context.sql(sql).optimized_logical_plan()
    return bytes(Producer.to_substrait_plan(optimised, context).encode())


def tpch() -> dict[str, str]:
    """Returns TPC-H's queries, with Spark's year(x) rewritten as extract(year from x)."""
    return {q.name: re.sub(r"\byear\(", "extract(year from ", q.sql) for q in suites.load("tpch")}


def difference(want: pa.Table, got: pa.Table, *, ordered: bool = True) -> str | None:
    """Describes the first difference between `got` and DataFusion's `want`, or returns None.

    A decimal average may be one higher in its last place: DataFusion truncates, and Accel rounds.
    """
    if want.column_names != got.column_names:
        return f"has the columns {got.column_names}, not {want.column_names}"
    wanted, found = ([column.to_pylist() for column in table.columns] for table in (want, got))
    for field, theirs, ours in zip(want.schema, wanted, found, strict=True):
        if pa.types.is_decimal(field.type) and "avg" in field.name and len(ours) == len(theirs):
            last_place = Decimal(1).scaleb(-field.type.scale)
            ours[:] = [a if a + last_place == b else b for a, b in zip(theirs, ours, strict=True)]
    order = range(want.num_columns) if ordered else ()
    encoded = (answers.encode(zip(*columns, strict=True), order) for columns in (wanted, found))
    problem = answers.difference(*encoded, same_types=False)
    return problem and problem.replace("Spark", "DataFusion")
